inputs:
  - Where do I print the label?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: returns}
  - name: quote
    label: answers
    conditions:
      - value: Print the prepaid label on the order page.
        max_distance: 0.3
