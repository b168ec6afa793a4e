"""Alembic's entry point. It runs inside the transaction that the caller opened."""

from alembic import context

from evalign.store.schema import metadata
from evalign.store.versions import version_table

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    version_table=version_table.name,
)
context.run_migrations()
