"""What people said about rows. Each reviewer has a label of their own in each cell."""

from sqlalchemy import Boolean, Column, Double, Integer, Table, Text

from evalign.store.schema.base import AnyText, Json, metadata, owned_by

labels = Table(
    "labels",
    metadata,
    owned_by("column_id", "columns", primary_key=True),
    Column("row", Integer, primary_key=True, autoincrement=False),
    Column("reviewer", AnyText, primary_key=True),
    # A thumb is 1 or 0; a comment or a better output is text.
    Column("value", Json, nullable=False),
    # Whether review mode drew the row, rather than a person picking it.
    Column("at_random", Boolean, nullable=False),
    Column("judged_hash", Text, nullable=False),
    Column("labelled_at", Double, nullable=False),
    # The texts as they were then, by column name.
    Column("judged", Json, nullable=False),
)
