"""Scoring a table: import it, choose its cells, compute them, and read the results."""
