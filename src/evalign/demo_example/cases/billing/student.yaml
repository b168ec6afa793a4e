inputs:
  - Is there a student discount?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: vouchers}
  - name: quote
    label: answers
    conditions:
      - value: With a valid ID, students get ten percent off.
        max_distance: 0.3
