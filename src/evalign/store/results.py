"""Queries on results: the cells that were computed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, literal, select

from evalign.evaluators.score import Score
from evalign.providers.usage import known_total
from evalign.store.bulk import upsert_tuples
from evalign.store.calls import referenced_calls, references_to
from evalign.store.entries import among, decode, encode
from evalign.store.schema.evaluations import results, runs

_FIELDS = tuple(results.c.keys())


class Result(NamedTuple):
    """A computed cell, without the calls behind it."""

    run_id: int
    status: str
    stale: bool
    value: float | None
    error: str | None
    reason: str
    content: Any


class Origin(NamedTuple):
    """The cells of a column that one earlier run computed."""

    cells: int
    started_at: float | None
    """None if that run has been deleted."""


@dataclass
class Tally:
    """How the cells of a column turned out. Stale ones count as stale and nothing else."""

    values: Counter[float] = field(default_factory=Counter)
    scored: int = 0
    not_applicable: int = 0
    errors: Counter[str] = field(default_factory=Counter)
    stale: int = 0

    @property
    def current(self) -> int:
        return self.scored + self.not_applicable + self.errors.total()


def save_results(
    connection: Connection, run_id: int, cells: Iterable[tuple[int, int, bool, Score]]
) -> None:
    """Store outcomes, each given with its column, its row and whether it is already stale."""
    rows = [
        (
            column_id,
            row,
            run_id,
            outcome.status,
            stale,
            outcome.value,
            outcome.error,
            *_spending(outcome),
            outcome.model,
            *((False, None) if outcome.content is None else encode(outcome.content)),
            outcome.reason,
            references_to(outcome.calls),
            outcome.details,
        )
        for column_id, row, stale, outcome in cells
    ]
    upsert_tuples(connection, results, _FIELDS, rows)


def copy_results(connection: Connection, source_id: int, target_id: int, rows: list[int]) -> None:
    """Give an empty column some cells of another. They still name the run that computed them."""
    fields = [literal(target_id) if name == "column_id" else results.c[name] for name in _FIELDS]
    query = select(*fields).where(results.c.column_id == source_id, among(results.c.row, rows))
    connection.execute(results.insert().from_select(_FIELDS, query))


def earlier_origins(connection: Connection, column_id: int, run_id: int) -> list[Origin]:
    """Where the good cells that this run did not compute come from, the oldest first."""
    query = (
        select(func.count(), runs.c.started_at)
        .outerjoin_from(results, runs, runs.c.id == results.c.run_id)
        .where(results.c.column_id == column_id, results.c.run_id != run_id)
        .where(~results.c.stale, results.c.status != "error")
        .group_by(results.c.run_id, runs.c.started_at)
        .order_by(results.c.run_id)
    )
    return [Origin(*row) for row in connection.execute(query)]


def mark_stale(
    connection: Connection, column_ids: Sequence[int], rows: Sequence[int] | None = None
) -> None:
    update = results.update().where(results.c.column_id.in_(column_ids)).values(stale=True)
    connection.execute(update if rows is None else update.where(among(results.c.row, rows)))


def read_results(connection: Connection, column_id: int, rows: Sequence[int]) -> dict[int, Result]:
    names = ("row", "run_id", "status", "stale", "value", "error", "reason", "is_json", "text")
    query = select(*(results.c[name] for name in names)).where(
        results.c.column_id == column_id, among(results.c.row, rows)
    )
    return {
        row: Result(run_id, status, stale, value, error, reason, decode(is_json, text))
        for row, run_id, status, stale, value, error, reason, is_json, text in (
            connection.execute(query).all()
        )
    }


def read_outcome(connection: Connection, column_id: int, row: int) -> Score | None:
    """One cell with all that lies behind it."""
    query = select(results).where(results.c.column_id == column_id, results.c.row == row)
    cell = connection.execute(query).first()
    if cell is None:
        return None
    return Score(
        status=cell.status,
        value=cell.value,
        content=decode(cell.is_json, cell.text),
        reason=cell.reason,
        error=cell.error,
        details=cell.details,
        model=cell.model,
        calls=referenced_calls(connection, cell.calls),
    )


def tally(connection: Connection, column_id: int, *conditions: ColumnElement[bool]) -> Tally:
    groups = (results.c.stale, results.c.status, results.c.value, results.c.error)
    query = select(*groups, func.count()).where(results.c.column_id == column_id, *conditions)
    counted = Tally()
    for stale, status, value, error, count in connection.execute(query.group_by(*groups)):
        if stale:
            counted.stale += count
        elif status == "error":
            counted.errors[error] += count
        elif status == "not_applicable":
            counted.not_applicable += count
        else:
            counted.scored += count
            if value is not None:
                counted.values[value] += count
    return counted


def first_error(connection: Connection, column_id: int, kind: str) -> tuple[int, str]:
    """The row and message of the first error of one kind, which the column is known to hold."""
    query = select(results.c.row, results.c.reason).where(
        results.c.column_id == column_id, ~results.c.stale, results.c.error == kind
    )
    row, reason = connection.execute(query.order_by(results.c.row).limit(1)).one()
    return row, reason


def _spending(outcome: Score) -> tuple[float | None, float | None, float | None]:
    calls = outcome.calls
    if len(calls) == 1:
        return calls[0].input_tokens, calls[0].output_tokens, calls[0].cost
    return (
        known_total([call.input_tokens for call in calls]),
        known_total([call.output_tokens for call in calls]),
        known_total([call.cost for call in calls]),
    )
