inputs:
  - The price went down after I bought it.
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: refunds}
  - name: quote
    label: answers
    conditions:
      - value: We refund the difference if the price drops within two weeks.
        max_distance: 0.3
