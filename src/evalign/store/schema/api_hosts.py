"""What API columns may call in a store that has accounts, and with which secrets."""

from sqlalchemy import Column, Integer, Table, Text

from evalign.store.schema.base import metadata, owned_by

api_hosts = Table(
    "api_hosts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("origin", Text, nullable=False, unique=True),
    sqlite_autoincrement=True,
)

api_secrets = Table(
    "api_secrets",
    metadata,
    Column("id", Integer, primary_key=True),
    owned_by("host_id", "api_hosts"),
    Column("name", Text, nullable=False, unique=True),
    # Encrypted, together with its host's origin.
    Column("sealed_value", Text, nullable=False),
    sqlite_autoincrement=True,
)
