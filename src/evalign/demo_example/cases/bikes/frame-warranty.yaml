inputs:
  - Is there a warranty against cracks?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: warranty}
  - name: quote
    label: answers
    conditions:
      - value: Frames have a ten-year warranty against cracks.
        max_distance: 0.3
