"""The judgements that the RAG metrics share. Equal questions make one call."""
