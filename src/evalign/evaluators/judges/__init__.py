"""Evaluators that ask a chat model for a reason, and then for a score or a verdict."""
