"""Calls to models: wire formats, limits, retries, replies, embeddings and prices."""
