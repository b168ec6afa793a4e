"""Queries on scoring runs: what each was asked to do, and how far it came."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

from sqlalchemy import ColumnElement, Connection, select, tuple_

from evalign.store.failures import RunFailures, count_failures
from evalign.store.schema.evaluations import columns, evaluations, runs

Cells = Literal["all", "missing", "failed", "stale", "unfinished", "kept"]
"""Which cells of a column to compute.

`unfinished` is missing, failed and stale together. `kept` are those whose latest rerun failed.
"""

RunStatus = Literal["running", "stopping", "stopped", "finished"]

USAGE_FIELDS = ("calls", "cached_calls", "input_tokens", "output_tokens", "cost")


@dataclass(frozen=True)
class Selection:
    cells: Mapping[int, Cells]
    """By column id."""
    rows: list[int] | None = None
    """None means every row."""
    since: int | None = None
    """The id of a run. What it and later runs have finished is left out."""


@dataclass(frozen=True, kw_only=True)
class Run:
    id: int
    evaluation_id: int
    status: RunStatus
    selection: Selection
    options: dict[str, Any]
    total: int
    done: int
    calls: int
    cached_calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    stop_kind: str | None
    message: str | None
    started_at: float
    heartbeat_at: float
    failures: RunFailures | None
    """None until the run has ended."""
    waiting: str | None
    """A sentence about what holds the run up, while something does."""

    @classmethod
    def of(cls, row: Any) -> Self:
        stored = row.selection
        parsed = {
            "selection": Selection(dict(stored["cells"]), stored["rows"], stored.get("since")),
            "done": min(row.done, row.total),
            "failures": row.failures and RunFailures(**row.failures),
        }
        known = {name: getattr(row, name) for name in cls.__dataclass_fields__}
        return cls(**known | parsed)

    @property
    def is_queued(self) -> bool:
        """Whether it is in the workers' hands."""
        return "queue" in self.options

    @property
    def most_spent(self) -> float:
        """What counts against its cost cap: all of that, once its spending is unknown."""
        if self.cost is None:
            return float(self.options.get("max_cost") or 0)
        return self.cost + float(self.options.get("maybe_billed", 0))

    @property
    def usage(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in USAGE_FIELDS}


def create_run(
    connection: Connection,
    evaluation_id: int,
    selection: Selection,
    total: int,
    options: Mapping[str, Any],
) -> Run:
    now = time.time()
    insert = runs.insert().values(
        evaluation_id=evaluation_id,
        status="running",
        selection={
            "cells": list(selection.cells.items()),
            "rows": selection.rows,
            "since": selection.since,
        },
        options=dict(options),
        total=total,
        done=0,
        started_at=now,
        heartbeat_at=now,
        **dict.fromkeys(USAGE_FIELDS, 0),
    )
    return Run.of(connection.execute(insert.returning(runs)).one())


def get_run(connection: Connection, run_id: int) -> Run | None:
    return _newest(connection, runs.c.id == run_id)


def latest_run(connection: Connection, evaluation_id: int) -> Run | None:
    return _newest(connection, runs.c.evaluation_id == evaluation_id)


def latest_run_with_column(
    connection: Connection, project_id: int, dataset: str, definitions: Iterable[tuple[str, str]]
) -> Run | None:
    """The latest run on a dataset of this name that has any of these (name, fingerprint) pairs."""
    having = (
        select(evaluations.c.id)
        .join(columns, columns.c.evaluation_id == evaluations.c.id)
        .where(evaluations.c.project_id == project_id, evaluations.c.name == dataset)
        .where(tuple_(columns.c.name, columns.c.fingerprint).in_(list(definitions)))
    )
    return _newest(connection, runs.c.evaluation_id.in_(having))


def add_progress(
    connection: Connection, run_id: int, additions: Mapping[str, float | None]
) -> RunStatus | None:
    """Add to a run's counters and show that it is alive. Return its status, or None if deleted."""
    sums = {name: None if more is None else runs.c[name] + more for name, more in additions.items()}
    update = runs.update().where(runs.c.id == run_id).values(heartbeat_at=time.time(), **sums)
    status: RunStatus | None = connection.scalar(update.returning(runs.c.status))
    return status


def save_waiting(connection: Connection, run_id: int, waiting: str | None) -> None:
    connection.execute(runs.update().filter_by(id=run_id).values(waiting=waiting))


def ask_to_stop(connection: Connection, run_id: int) -> None:
    """Whoever works on the run notices within a second."""
    connection.execute(
        runs.update()
        .where(runs.c.id == run_id, runs.c.status == "running")
        .values(status="stopping")
    )


def end_run(
    connection: Connection, run_id: int, stop_kind: str | None = None, message: str | None = None
) -> None:
    """Mark a run finished or, given a cause, stopped."""
    if (run := get_run(connection, run_id)) is None:
        return
    connection.execute(
        runs.update()
        .where(runs.c.id == run_id)
        .values(
            status="stopped" if stop_kind else "finished",
            stop_kind=stop_kind,
            message=message,
            waiting=None,
            failures=count_failures(connection, run_id, run.selection.cells)._asdict(),
            heartbeat_at=time.time(),
        )
    )


def unended_runs(connection: Connection) -> list[Run]:
    query = select(runs).where(runs.c.status.in_(("running", "stopping")))
    return [Run.of(row) for row in connection.execute(query)]


def cells_written(connection: Connection, evaluation_id: int) -> dict[int, int]:
    """For each column, a number that grows whenever a run writes to it."""
    query = select(runs.c.selection, runs.c.done).where(runs.c.evaluation_id == evaluation_id)
    written: dict[int, int] = {}
    for selection, done in connection.execute(query):
        for column_id, _ in selection["cells"]:
            written[column_id] = written.get(column_id, 0) + done
    return written


def reopen_run(connection: Connection, run: Run, options: Mapping[str, Any]) -> bool:
    """Take over a run, unless someone else has touched it since it was read."""
    update = runs.update().filter_by(id=run.id, status=run.status, heartbeat_at=run.heartbeat_at)
    update = update.values(status="running", options=dict(options), heartbeat_at=time.time())
    cleared = dict.fromkeys(("stop_kind", "message", "failures", "waiting"))
    return connection.execute(update.values(cleared)).rowcount == 1


def save_maybe_billed(connection: Connection, run_id: int, charged: float) -> None:
    """Remember what counts against the cap beyond the known cost, such as abandoned calls."""
    if run := get_run(connection, run_id):
        options = run.options | {"maybe_billed": max(0.0, charged - (run.cost or 0.0))}
        connection.execute(runs.update().filter_by(id=run_id).values(options=options))


def release_run(connection: Connection, run_id: int) -> None:
    """Show that nobody works on a run, so that it is taken over without a wait."""
    connection.execute(runs.update().filter_by(id=run_id).values(heartbeat_at=0))


def _newest(connection: Connection, condition: ColumnElement[bool]) -> Run | None:
    query = select(runs).where(condition).order_by(runs.c.id.desc()).limit(1)
    row = connection.execute(query).first()
    return Run.of(row) if row else None
