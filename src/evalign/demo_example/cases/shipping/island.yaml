inputs:
  - Do you serve my island?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: international}
  - name: quote
    label: answers
    conditions:
      - value: Islands are excluded because batteries cannot go by air.
        max_distance: 0.3
