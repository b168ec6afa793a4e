inputs:
  - What range does the battery have?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: battery}
  - name: quote
    label: answers
    conditions:
      - value: A full battery lasts about 80 kilometres.
        max_distance: 0.3
