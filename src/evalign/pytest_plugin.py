"""Collects a configured folder of cases as pytest tests."""
