"""Evaluators: their base classes, their registry, and the judges, RAG metrics and checks."""
