"""Errors and plumbing that every layer uses."""
