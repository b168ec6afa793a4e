inputs:
  - What does a helmet cost in USD?
test_nodes:
  - name: look_up_price
    label: price
    conditions:
      - {key: product, func: eq, value: helmet}
  - name: convert
    label: conversion
    conditions:
      - {of: input, key: currency, func: eq, value: USD}
      - {key: amount, func: eval, value: "90 < {0} < 110"}
  - name: assistant$
    label: reply
    conditions:
      - {func: contains, value: 100.00 USD}
max_steps: 3
