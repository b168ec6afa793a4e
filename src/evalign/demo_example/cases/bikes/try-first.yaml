inputs:
  - Could I try one before buying?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: sizing}
  - name: quote
    label: answers
    conditions:
      - value: Test rides last an hour, with no appointment.
        max_distance: 0.3
