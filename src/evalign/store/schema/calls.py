"""Paid work: model calls and embeddings."""

from sqlalchemy import BigInteger, Column, Double, Integer, LargeBinary, Table, Text

from evalign.store.schema.base import AnyText, metadata

calls = Table(
    "calls",
    metadata,
    Column("key", Text, primary_key=True),
    # A forced rerun adds its reply beside the old one, which earlier cells still show.
    Column("reply_checksum", BigInteger, primary_key=True, autoincrement=False),
    Column("model", AnyText, nullable=False),
    Column("system_key", Text, nullable=False),
    Column("user_prompt", AnyText, nullable=False),
    Column("reply", AnyText, nullable=False),
    Column("input_tokens", Integer),
    Column("output_tokens", Integer),
    Column("cost", Double),
    Column("created_at", Double, nullable=False),
)

# A rubric is stored once, not once per row.
system_prompts = Table(
    "system_prompts",
    metadata,
    Column("key", Text, primary_key=True),
    Column("text", AnyText, nullable=False),
)

vectors = Table(
    "vectors",
    metadata,
    Column("key", Text, primary_key=True),
    Column("vector", LargeBinary, nullable=False),
)
