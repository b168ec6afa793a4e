"""Intervals, comparisons and agreement, as pure arithmetic."""
