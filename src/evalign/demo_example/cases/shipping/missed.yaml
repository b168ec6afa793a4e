inputs:
  - I missed the courier. Is my order at the depot?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: tracking}
  - name: quote
    label: answers
    conditions:
      - value: The depot holds a missed parcel for seven days.
        max_distance: 0.3
