"""One module per command; each has a `register(app)` that the CLI finds by itself."""
