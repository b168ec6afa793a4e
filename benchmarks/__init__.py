"""Timings of every feature, as users meet it. Run `python -m benchmarks --help`."""
