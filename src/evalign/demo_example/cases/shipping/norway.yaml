inputs:
  - Do you ship to Norway?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: international}
  - name: quote
    label: answers
    conditions:
      - value: Yes, we ship to Norway, Switzerland and the European Union.
        max_distance: 0.3
