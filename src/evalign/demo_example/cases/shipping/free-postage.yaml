inputs:
  - Is postage ever free?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: delivery}
  - name: quote
    label: answers
    conditions:
      - value: Orders over 60 euros are delivered free.
        max_distance: 0.3
