inputs:
  - When do I get my money back?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: refunds}
  - name: quote
    label: answers
    conditions:
      - value: Refunds reach your bank in five working days.
        max_distance: 0.3
