inputs:
  - I am between two sizes.
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: sizing}
  - name: quote
    label: answers
    conditions:
      - value: If you are between two sizes, take the smaller.
        max_distance: 0.3
