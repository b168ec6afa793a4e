"""Test cases: the YAML format, keys, order, distances and explanations."""
