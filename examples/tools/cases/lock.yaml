inputs:
  - How much is a lock?
test_nodes:
  - name: look_up_price
    label: price
    conditions:
      - {key: euros, func: eq, value: 25}
  - name: assistant$
    label: reply
    conditions:
      - {func: eq, value: A lock costs 25.00 EUR.}
