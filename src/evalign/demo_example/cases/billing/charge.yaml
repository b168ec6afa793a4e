inputs:
  - When is my card charged?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: payment}
  - name: quote
    label: answers
    conditions:
      - value: We charge your card at dispatch.
        max_distance: 0.3
