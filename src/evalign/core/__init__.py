"""Errors and plumbing that every layer uses."""

import time

__version__ = "0.1.0"

IMPORTED_AT = time.time()
"""When this process imported Evalign."""
