"""The model connections that the studio offers."""

from sqlalchemy import Column, Integer, Table, Text

from evalign.store.schema.base import AnyText, Json, metadata

connections = Table(
    "connections",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", AnyText, nullable=False, unique=True),
    Column("settings", Json, nullable=False),
    # Encrypted, together with the one address that it may be sent to.
    Column("sealed_key", Text),
    sqlite_autoincrement=True,
)
