inputs:
  - Where do I enter a VAT number?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: invoices}
  - name: quote
    label: answers
    conditions:
      - value: Companies enter their VAT number at checkout.
        max_distance: 0.3
