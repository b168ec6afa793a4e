"""Comparisons and agreement as people read them."""
