inputs:
  - My package never came. Is it lost?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: tracking}
  - name: quote
    label: answers
    conditions:
      - value: Report a lost parcel within 30 days to get a replacement.
        max_distance: 0.3
