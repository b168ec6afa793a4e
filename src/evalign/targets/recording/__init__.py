"""Recording the steps of Python code, and deciding which run each step belongs to."""
