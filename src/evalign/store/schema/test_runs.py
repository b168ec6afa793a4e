"""Runs of agent tests, with their cases, traces and results."""

from sqlalchemy import Column, Double, Integer, String, Table, Text

from evalign.store.schema.base import AnyText, Json, metadata, owned_by

# Cases, traces and results as JSON, each under its own hash: a repeated run adds no copies.
test_documents = Table(
    "test_documents",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("body", Text, nullable=False),
)

# The document that may stand in for doing some work again. None after that work last failed.
# For a version of an agent, it is the series under which its latest run stored its traces.
test_reuse = Table(
    "test_reuse",
    metadata,
    Column("key", String(32), primary_key=True),
    Column("document_id", String(32)),
    Column("saved_at", Double, nullable=False),
)

test_runs = Table(
    "test_runs",
    metadata,
    Column("id", Integer, primary_key=True),
    owned_by("project_id", "projects"),
    Column("name", AnyText, nullable=False),
    Column("created_at", Double, nullable=False),
    # Null until the run has finished.
    Column("summary", Json),
    sqlite_autoincrement=True,
)

test_cases = Table(
    "test_cases",
    metadata,
    owned_by("run_id", "test_runs", primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("case_id", String(32), nullable=False),
    Column("overview", Json, nullable=False),
)

test_attempts = Table(
    "test_attempts",
    metadata,
    owned_by("run_id", "test_runs", primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("agent", AnyText, primary_key=True),
    Column("repeat", Integer, primary_key=True),
    Column("trace_id", String(32), nullable=False),
    Column("result_id", String(32), nullable=False),
    Column("reused_from", Double),
)
