inputs:
  - Who pays customs duties?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: international}
  - name: quote
    label: answers
    conditions:
      - value: The recipient pays the customs duties.
        max_distance: 0.3
