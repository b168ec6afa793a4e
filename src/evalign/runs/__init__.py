"""Scoring tables and testing agents: starting, stopping and resuming runs."""
