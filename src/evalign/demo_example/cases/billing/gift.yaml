inputs:
  - I got it as a present. What do I get back?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: refunds}
  - name: quote
    label: answers
    conditions:
      - value: A gift is refunded as store credit.
        max_distance: 0.3
