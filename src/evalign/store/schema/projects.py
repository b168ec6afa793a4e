"""Projects, and the evaluators that all of them share."""

from sqlalchemy import Column, Double, Integer, Table

from evalign.store.schema.base import AnyText, Json, metadata

projects = Table(
    "projects",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", AnyText, nullable=False, unique=True),
    Column("created_at", Double, nullable=False),
    sqlite_autoincrement=True,
)

saved_evaluators = Table(
    "saved_evaluators",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", AnyText, nullable=False, unique=True),
    Column("spec", Json, nullable=False),
    Column("created_at", Double, nullable=False),
    sqlite_autoincrement=True,
)
