# Fails on purpose: it wants physics before chemistry, but the experts finish in any order.
inputs:
  - Why does salt water boil later?
test_nodes:
  - {name: route, label: route}
  - {name: physics, label: physics}
  - {name: chemistry, label: chemistry}
  - name: merge
    label: merge
    conditions:
      - {func: contains, value: raises the boiling point}
