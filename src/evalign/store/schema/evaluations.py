"""An evaluation shows a dataset with its own edits, and adds computed columns and feedback.

What a run found stays readable. An edit says after which run it was made, a result after which run
it turned stale, and whatever is replaced moves to `past_results` or `past_columns`.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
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
    owned_by("dataset_id", "datasets"),
    Column("name", AnyText, nullable=False),
    # How many of the dataset's rows it shows. Null until the import is complete.
    Column("row_count", Integer),
    # Identifies the data and columns of a `score` command, so that it resumes. An edit clears it.
    Column("source_key", Text, index=True),
    # Counts edits. A result computed from an earlier revision may be stale on arrival.
    Column("revision", Integer, nullable=False),
    # The revision in which `forget` last removed rows, so that later rows got other numbers.
    Column("renumbered_in", Integer),
    # The earlier evaluation whose API replies this one reused.
    Column("continues_id", Integer),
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
    # Which of the dataset's columns it shows. Null if it was added in the evaluation.
    Column("position", Integer),
    # In an experiment, each version of the app and each repeat has columns of its own.
    Column("version", AnyText, nullable=False, server_default=""),
    Column("repeat", Integer, nullable=False, server_default="0"),
    UniqueConstraint("evaluation_id", "name", "version", "repeat"),
    sqlite_autoincrement=True,
)

# The earlier revisions of computed columns, each with the last run that it held for.
past_columns = Table(
    "past_columns",
    metadata,
    owned_by("column_id", "columns", primary_key=True),
    Column("last_run", Integer, primary_key=True, autoincrement=False),
    Column("spec", Json, nullable=False),
    Column("fingerprint", Text),
)

edits = Table(
    "edits",
    metadata,
    owned_by("column_id", "columns", primary_key=True),
    Column("row", Integer, primary_key=True, autoincrement=False),
    # The last run that had ended by then, or 0.
    Column("after_run", Integer, primary_key=True, autoincrement=False),
    # The evaluation's revision that the edit made.
    Column("revision", Integer, nullable=False),
    Column("is_json", Boolean, nullable=False),
    Column("text", AnyText, nullable=False),
    sqlite_with_rowid=False,
)


def _result_fields() -> list[Column[Any]]:
    return [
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
        Column("label", AnyText),
        # The last run for which it was not stale yet. Null while it is not stale.
        Column("stale_after", Integer),
    ]


# Cells are clustered by column, so sorting or summing one column reads no other.
results = Table(
    "results",
    metadata,
    owned_by("column_id", "columns", primary_key=True),
    Column("row", Integer, primary_key=True, autoincrement=False),
    *_result_fields(),
    Index("ix_results_tally", "column_id", "stale", "status", "value", "label", "error"),
    sqlite_with_rowid=False,
)

past_results = Table(
    "past_results",
    metadata,
    Column("column_id", Integer, ForeignKey("columns.id", ondelete="CASCADE"), nullable=False),
    Column("row", Integer, nullable=False),
    *_result_fields(),
    Index(None, "column_id", "row"),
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
