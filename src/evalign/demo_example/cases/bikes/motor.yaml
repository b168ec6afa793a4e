inputs:
  - How long is the guarantee on the engine?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: warranty}
  - name: quote
    label: answers
    conditions:
      - value: The motor is covered for two years.
        max_distance: 0.3
