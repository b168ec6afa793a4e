"""The JSON API and the pages, one module per area. Pages only read; the API makes changes."""
