inputs:
  - How do I store the battery in winter?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: battery}
  - name: quote
    label: answers
    conditions:
      - value: Keep the battery indoors and half full in winter.
        max_distance: 0.3
