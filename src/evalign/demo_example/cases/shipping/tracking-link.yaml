inputs:
  - Where is my tracking link?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: tracking}
  - name: quote
    label: answers
    conditions:
      - value: You will find the tracking link in the dispatch email.
        max_distance: 0.3
