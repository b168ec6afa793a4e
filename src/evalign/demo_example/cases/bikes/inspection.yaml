inputs:
  - What does the first inspection cost?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: workshop}
  - name: quote
    label: answers
    conditions:
      - value: The first inspection is free within six months of buying.
        max_distance: 0.3
