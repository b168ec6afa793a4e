inputs:
  - What does express cost?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: delivery}
  - name: quote
    label: answers
    conditions:
      - value: Express delivery is 12 euros and comes the next day.
        max_distance: 0.3
