"""Reading results: summaries, comparing versions, and agreement with people."""
