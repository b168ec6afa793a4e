"""An evaluation is a table: entries are the cells that people gave, results the computed ones."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
)

from evalign.store.schema.base import AnyText, Json, metadata, owned_by

evaluations = Table(
    "evaluations",
    metadata,
    Column("id", Integer, primary_key=True),
    owned_by("project_id", "projects"),
    Column("name", AnyText, nullable=False),
    # Null until the import is complete.
    Column("row_count", Integer),
    # Identifies the data and columns of a `score` command, so that it resumes. An edit clears it.
    Column("source_key", Text, index=True),
    # Counts edits. A result computed from an earlier revision may be stale on arrival.
    Column("revision", Integer, nullable=False),
    Column("created_at", Double, nullable=False),
    sqlite_autoincrement=True,
)

columns = Table(
    "columns",
    metadata,
    Column("id", Integer, primary_key=True),
    owned_by("evaluation_id", "evaluations"),
    Column("name", AnyText, nullable=False),
    Column("kind", Text, nullable=False),
    # The heading as imported, where it differs from the name (repeated or empty).
    Column("header", AnyText),
    Column("spec", Json),
    Column("fingerprint", Text),
    # The names of the columns that this one is computed from.
    Column("sources", Json),
    UniqueConstraint("evaluation_id", "name"),
    sqlite_autoincrement=True,
)

# Cells are clustered by column, so sorting or summing one column reads no other.
entries = Table(
    "entries",
    metadata,
    owned_by("column_id", "columns", primary_key=True),
    Column("row", Integer, primary_key=True, autoincrement=False),
    # The evaluation's revision when it was last edited.
    Column("revision", Integer, nullable=False),
    Column("is_json", Boolean, nullable=False),
    Column("text", AnyText, nullable=False),
    sqlite_with_rowid=False,
)

results = Table(
    "results",
    metadata,
    owned_by("column_id", "columns", primary_key=True),
    Column("row", Integer, primary_key=True, autoincrement=False),
    Column("run_id", Integer, nullable=False),
    Column("status", Text, nullable=False),
    Column("stale", Boolean, nullable=False),
    Column("value", Double),
    Column("error", Text),
    Column("input_tokens", Integer),
    Column("output_tokens", Integer),
    Column("cost", Double),
    Column("model", AnyText),
    # What a generated column made, encoded as an entry is.
    Column("is_json", Boolean, nullable=False),
    Column("text", AnyText),
    Column("reason", AnyText, nullable=False),
    Column("calls", Text, nullable=False),
    Column("details", Json),
    Index("ix_results_tally", "column_id", "stale", "status", "value", "error"),
    sqlite_with_rowid=False,
)

# The cells whose latest computation failed, and which keep their earlier result in `results`.
failed_reruns = Table(
    "failed_reruns",
    metadata,
    owned_by("column_id", "columns", primary_key=True),
    Column("row", Integer, primary_key=True, autoincrement=False),
    Column("run_id", Integer, nullable=False),
    Column("error", Text, nullable=False),
    Column("reason", AnyText, nullable=False),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    # A run scores an evaluation or tests agents, so exactly one of these is set.
    owned_by("evaluation_id", "evaluations", nullable=True),
    owned_by("test_run_id", "test_runs", nullable=True),
    Column("status", Text, nullable=False),
    Column("selection", Json, nullable=False),
    Column("options", Json, nullable=False),
    Column("total", Integer, nullable=False),
    Column("done", Integer, nullable=False),
    Column("calls", Integer, nullable=False),
    Column("cached_calls", Integer, nullable=False),
    Column("input_tokens", BigInteger, nullable=False),
    Column("output_tokens", BigInteger, nullable=False),
    # Null once any call's price is unknown.
    Column("cost", Double),
    Column("stop_kind", Text),
    Column("message", AnyText),
    Column("started_at", Double, nullable=False),
    Column("heartbeat_at", Double, nullable=False),
    # Counted when the run ends, because later runs replace its cells.
    Column("failures", Json),
    Column("waiting", AnyText),
    Column("git_commit", Text),
    Column("git_branch", AnyText),
    Column("git_dirty", Boolean),
    sqlite_autoincrement=True,
)
