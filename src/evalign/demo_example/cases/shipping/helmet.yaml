inputs:
  - Can I return a helmet?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: returns}
  - name: quote
    label: answers
    conditions:
      - value: A helmet with a broken seal cannot be returned.
        max_distance: 0.3
