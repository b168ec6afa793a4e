inputs:
  - Can I return an item?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: returns}
  - name: quote
    label: answers
    conditions:
      - value: You can return unused items within 45 days.
        max_distance: 0.3
