inputs:
  - Do coupons expire?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: vouchers}
  - name: quote
    label: answers
    conditions:
      - value: Vouchers expire after three years.
        max_distance: 0.3
