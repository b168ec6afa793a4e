"""Scoring tables and testing agents: scheduling, resuming and comparing."""
