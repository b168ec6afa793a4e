"""The ways to measure how far a value is from what was expected."""
