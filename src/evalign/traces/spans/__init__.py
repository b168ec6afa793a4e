"""Timed trees of spans, from any tracing system, turned into steps."""
