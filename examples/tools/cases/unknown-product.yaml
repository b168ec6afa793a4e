inputs:
  - Do you have canoes?
test_nodes:
  - name: assistant$
    label: reply
    conditions:
      - {func: regex, value: do not (sell|stock)}
forbidden:
  - name: look_up_price
