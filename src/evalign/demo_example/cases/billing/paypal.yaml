inputs:
  - Do you accept PayPal?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: payment}
  - name: quote
    label: answers
    conditions:
      - value: Yes, we accept PayPal, Visa and Mastercard.
        max_distance: 0.3
