inputs:
  - Can you fix a bent wheel?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: workshop}
  - name: quote
    label: answers
    conditions:
      - value: You can book a repair online or by phone.
        max_distance: 0.3
