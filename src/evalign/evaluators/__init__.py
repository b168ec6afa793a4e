"""Everything that computes a cell: judges, RAG metrics, checks and generated columns."""
