inputs:
  - How long does standard delivery take?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: delivery}
  - name: quote
    label: answers
    conditions:
      - value: Standard delivery takes three to five working days.
        max_distance: 0.3
