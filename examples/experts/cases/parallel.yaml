# `parallel` lets chemistry come before or after physics; merge still follows both.
inputs:
  - Why does salt water boil later?
test_nodes:
  - {name: route, label: route}
  - {name: physics, label: physics}
  - {name: chemistry, label: chemistry, parallel: true}
  - name: merge
    label: merge
    conditions:
      - {func: contains, value: raises the boiling point}
