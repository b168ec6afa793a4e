inputs:
  - The address on my invoice is wrong.
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: invoices}
  - name: quote
    label: answers
    conditions:
      - value: Write to the accounts team to correct the billing address.
        max_distance: 0.3
