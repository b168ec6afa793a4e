"""Traces that applications send. Their times are nanoseconds since the epoch."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ForeignKeyConstraint,
    Index,
    Integer,
    Table,
    Text,
)

from evalign.store.schema.base import AnyText, metadata, owned_by

live_traces = Table(
    "live_traces",
    metadata,
    owned_by("project_id", "projects", primary_key=True),
    Column("trace_id", Text, primary_key=True),
    Column("started", BigInteger, nullable=False),
    Column("ended", BigInteger, nullable=False),
    Column("has_root", Boolean, nullable=False),
    Column("has_error", Boolean, nullable=False),
    Index(None, "project_id", "started"),
)

live_spans = Table(
    "live_spans",
    metadata,
    Column("project_id", Integer, primary_key=True),
    Column("trace_id", Text, primary_key=True),
    Column("span_id", Text, primary_key=True),
    Column("started", BigInteger, nullable=False),
    Column("is_root", Boolean, nullable=False),
    Column("size", Integer, nullable=False),
    Column("service", AnyText, nullable=False),
    Column("body", Text, nullable=False),
    ForeignKeyConstraint(
        ["project_id", "trace_id"],
        ["live_traces.project_id", "live_traces.trace_id"],
        ondelete="CASCADE",
    ),
)
