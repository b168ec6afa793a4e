inputs:
  - Where is my receipt?
test_nodes:
  - name: search
    label: finds the article
    conditions:
      - {key: 0.article, func: eq, value: invoices}
  - name: quote
    label: answers
    conditions:
      - value: You can download the invoice as a PDF under Documents.
        max_distance: 0.3
