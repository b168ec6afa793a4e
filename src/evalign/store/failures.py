"""Queries on the cells that a run failed to compute."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, func, select, true

from evalign.evaluators.score import Score
from evalign.store.bulk import upsert_tuples
from evalign.store.entries import among
from evalign.store.schema.evaluations import failed_reruns, results


class FailedRerun(NamedTuple):
    """Why a cell still holds the result of an earlier run."""

    run_id: int
    error: str
    reason: str


class RunFailures(NamedTuple):
    failed: int = 0
    kept: int = 0
    """How many of the failed cells keep an earlier result."""
    example: str | None = None
    """The message of one failure."""


def save_failed_reruns(
    connection: Connection, run_id: int, column_id: int, outcomes: Mapping[int, Score]
) -> set[int]:
    """Record the errors, by row, that would replace a good result. Return their rows."""
    errors = [row for row, outcome in outcomes.items() if outcome.status == "error"]
    kept: set[int] = set()
    if errors:
        good = select(results.c.row).where(
            results.c.column_id == column_id,
            among(results.c.row, errors),
            results.c.status != "error",
        )
        kept.update(connection.scalars(good))
    in_column = failed_reruns.c.column_id == column_id
    if connection.scalar(select(failed_reruns.c.row).where(in_column).limit(1)) is not None:
        superseded = among(failed_reruns.c.row, list(outcomes))
        connection.execute(failed_reruns.delete().where(in_column, superseded))
    rows = [(column_id, row, run_id, outcomes[row].error, outcomes[row].reason) for row in kept]
    upsert_tuples(connection, failed_reruns, tuple(failed_reruns.c.keys()), rows)
    return kept


def read_failed_reruns(
    connection: Connection, column_id: int, rows: Sequence[int]
) -> dict[int, FailedRerun]:
    own = failed_reruns.c
    query = select(own.row, own.run_id, own.error, own.reason).where(
        own.column_id == column_id, among(own.row, rows)
    )
    return {row: FailedRerun(*fields) for row, *fields in connection.execute(query)}


def count_failed_reruns(connection: Connection, column_id: int, rows: Sequence[int]) -> int:
    query = select(func.count()).where(
        failed_reruns.c.column_id == column_id, among(failed_reruns.c.row, rows)
    )
    return connection.execute(query).scalar_one()


def count_failures(connection: Connection, run_id: int, column_ids: Collection[int]) -> RunFailures:
    # Naming both values of `stale` lets the database find the errors through the tally's index.
    is_error = results.c.stale.in_((False, True)) & (results.c.status == "error")
    counts: list[int] = []
    examples: list[tuple[bool, str]] = []
    for table, failed in ((results, is_error), (failed_reruns, true())):
        conditions = [failed, table.c.column_id.in_(column_ids), table.c.run_id == run_id]
        counts.append(connection.execute(select(func.count()).where(*conditions)).scalar_one())
        if counts[-1]:
            # A cell that only lacks another's value says nothing about the cause.
            query = select(table.c.error == "upstream", table.c.reason).where(*conditions)
            first = query.order_by(table.c.error == "upstream", table.c.row).limit(1)
            examples += [(is_upstream, reason) for is_upstream, reason in connection.execute(first)]
    return RunFailures(sum(counts), counts[1], min(examples)[1] if examples else None)
