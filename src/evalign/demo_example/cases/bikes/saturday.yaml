inputs:
  - Are you open on Saturday?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: workshop}
  - name: quote
    label: answers
    conditions:
      - value: On Saturdays the workshop is open from nine to two.
        max_distance: 0.3
