inputs:
  - Do you do recycling?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: battery}
  - name: quote
    label: answers
    conditions:
      - value: Any of our shops recycles old batteries.
        max_distance: 0.3
