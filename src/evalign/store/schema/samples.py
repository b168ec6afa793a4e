"""Which of the replies to one request belongs to which row."""

from sqlalchemy import Column, Integer, Table, Text

from evalign.store.schema.base import metadata

samples = Table(
    "samples",
    metadata,
    # Both are hashes: of the request, and of the data from which a row arrived at it.
    Column("request", Text, primary_key=True),
    Column("origin", Text, primary_key=True),
    Column("number", Integer, nullable=False),
    sqlite_with_rowid=False,
)
