inputs:
  - Can I pay in monthly instalments?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: payment}
  - name: quote
    label: answers
    conditions:
      - value: Bikes over 500 euros can be paid in twelve monthly instalments.
        max_distance: 0.3
