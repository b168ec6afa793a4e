"""Scoring on workers: a run becomes chunks of rows, which any worker computes and may repeat."""
