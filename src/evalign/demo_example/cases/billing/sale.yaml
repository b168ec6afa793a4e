inputs:
  - Can I use vouchers in a sale?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: vouchers}
  - name: quote
    label: answers
    conditions:
      - value: One voucher can be combined with a sale.
        max_distance: 0.3
