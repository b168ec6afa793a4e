"""Errors and plumbing that every layer uses."""

__version__ = "0.1.0"
