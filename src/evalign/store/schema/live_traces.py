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


def _owned_by_trace() -> ForeignKeyConstraint:
    return ForeignKeyConstraint(
        ["project_id", "trace_id"],
        ["live_traces.project_id", "live_traces.trace_id"],
        ondelete="CASCADE",
    )


live_traces = Table(
    "live_traces",
    metadata,
    owned_by("project_id", "projects", primary_key=True),
    Column("trace_id", Text, primary_key=True),
    Column("started", BigInteger, nullable=False),
    Column("ended", BigInteger, nullable=False),
    Column("has_root", Boolean, nullable=False),
    Column("has_error", Boolean, nullable=False),
    # It goes up whenever spans arrive.
    Column("revision", Integer, nullable=False, server_default="0"),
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
    _owned_by_trace(),
)

# What a search looks through. A search fills it in, so that receiving spans costs no more.
live_trace_texts = Table(
    "live_trace_texts",
    metadata,
    Column("project_id", Integer, primary_key=True),
    Column("trace_id", Text, primary_key=True),
    Column("revision", Integer, nullable=False),
    Column("text", Text, nullable=False),
    _owned_by_trace(),
)
