"""Columns whose values come from an HTTP API."""
