"""Who needs each call, embedding and test document. What nobody needs any more is erased."""

from sqlalchemy import Boolean, Column, Index, Integer, Table, Text

from evalign.store.schema.base import metadata, owned_by

# One row each time a process starts to work for an evaluation or a test run. A row with neither
# holds what the first release stored without saying for whom.
owners = Table(
    "owners",
    metadata,
    Column("id", Integer, primary_key=True),
    owned_by("project_id", "projects", nullable=True),
    owned_by("evaluation_id", "evaluations", nullable=True),
    owned_by("test_run_id", "test_runs", nullable=True),
    # Set by `forget`. The process may still hold the forgotten text, so it must write no more.
    Column("is_revoked", Boolean, nullable=False),
    sqlite_autoincrement=True,
)

owned = Table(
    "owned",
    metadata,
    Column("key", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    owned_by("owner_id", "owners", primary_key=True),
    Index(None, "owner_id"),
    sqlite_with_rowid=False,
)
