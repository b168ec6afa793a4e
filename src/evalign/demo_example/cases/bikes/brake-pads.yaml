inputs:
  - Are brake pads covered?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: warranty}
  - name: quote
    label: answers
    conditions:
      - value: Brake pads and tyres wear out, so they are not covered.
        max_distance: 0.3
