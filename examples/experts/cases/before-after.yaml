# The same order as parallel.yaml, spelled out constraint by constraint.
inputs:
  - Why does salt water boil later?
test_nodes:
  - {name: route, label: route}
  - {name: physics, label: physics, after: [route], before: [merge]}
  - {name: chemistry, label: chemistry, after: [route], before: [merge]}
  - name: merge
    label: merge
    after: [route]
    conditions:
      - {func: contains, value: raises the boiling point}
