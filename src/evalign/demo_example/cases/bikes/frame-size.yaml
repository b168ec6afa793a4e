inputs:
  - How do I find my size?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: sizing}
  - name: quote
    label: answers
    conditions:
      - value: Measure your inside leg to find your frame size.
        max_distance: 0.3
