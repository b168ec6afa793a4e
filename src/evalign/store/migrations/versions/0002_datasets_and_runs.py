"""Bring a store of the first release to the model of datasets, runs and owners."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa
from alembic import op
from alembic.operations import BatchOperations

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _mark_former_reviewers()
    _add_small_tables()
    _extend_runs()


def _mark_former_reviewers() -> None:
    """A label that is older than the user of its name was given by someone else."""
    labels = sa.table("labels", sa.column("reviewer", sa.Text), sa.column("labelled_at"))
    users = sa.table("users", sa.column("name"), sa.column("created_at"))
    is_inherited = sa.exists().where(
        users.c.name == labels.c.reviewer, users.c.created_at > labels.c.labelled_at
    )
    op.execute(labels.update().where(is_inherited).values(reviewer=labels.c.reviewer + " (former)"))


def _add_small_tables() -> None:
    op.create_table(
        "samples",
        sa.Column("request", sa.Text, primary_key=True),
        sa.Column("origin", sa.Text, primary_key=True),
        sa.Column("number", sa.Integer, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "failed_reruns",
        _reference("column_id", "columns", primary_key=True),
        _number("row", primary_key=True),
        _number("run_id"),
        sa.Column("error", sa.Text, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
    )
    op.add_column(
        "live_traces", sa.Column("revision", sa.Integer, nullable=False, server_default="0")
    )
    op.create_table(
        "live_trace_texts",
        sa.Column("project_id", sa.Integer, primary_key=True),
        sa.Column("trace_id", sa.Text, primary_key=True),
        _number("revision"),
        sa.Column("text", sa.Text, nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id", "trace_id"],
            ["live_traces.project_id", "live_traces.trace_id"],
            ondelete="CASCADE",
        ),
    )


def _extend_runs() -> None:
    with _altering("test_runs") as table:
        table.alter_column("summary", nullable=True)
    with _altering("runs") as table:
        table.alter_column("evaluation_id", nullable=True)
        table.add_column(sa.Column("failures", sa.Text))
        table.add_column(sa.Column("waiting", sa.Text))
        table.add_column(sa.Column("git_commit", sa.Text))
        table.add_column(sa.Column("git_branch", sa.Text))
        table.add_column(sa.Column("git_dirty", sa.Boolean))
        _add_reference(table, "runs", "test_run_id", "test_runs")


@contextmanager
def _altering(name: str) -> Iterator[BatchOperations]:
    """Alter a table with ids. SQLite rebuilds it, and must still never give an id twice."""
    connection = op.get_bind()
    last = None
    if connection.dialect.name == "sqlite":
        last = connection.scalar(sa.text(f"SELECT seq FROM sqlite_sequence WHERE name = '{name}'"))
    with op.batch_alter_table(name, table_kwargs={"sqlite_autoincrement": True}) as table:
        yield table
    if last:
        op.execute(f"DELETE FROM sqlite_sequence WHERE name = '{name}'")
        op.execute(f"INSERT INTO sqlite_sequence VALUES ('{name}', {last})")


def _add_reference(table: BatchOperations, own: str, name: str, other: str) -> None:
    table.add_column(sa.Column(name, sa.Integer))
    table.create_foreign_key(f"fk_{own}_{name}", other, [name], ["id"], ondelete="CASCADE")
    table.create_index(f"ix_{own}_{name}", [name])


def _reference(name: str, table: str, **options: Any) -> sa.Column[int]:
    return sa.Column(name, sa.Integer, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


def _number(name: str, **options: Any) -> sa.Column[int]:
    return sa.Column(name, sa.Integer, nullable=False, autoincrement=False, **options)
