"""Evaluators that need no judge, and the matching that they share with test cases."""
