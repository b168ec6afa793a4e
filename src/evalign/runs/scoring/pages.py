"""Reading the work of a run from the store, a page of rows at a time."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import Connection

from evalign.evaluators.score import as_input
from evalign.runs.scoring.definitions import Plan, PlannedColumn
from evalign.runs.scoring.selecting import is_wanted
from evalign.runs.stops import deleted
from evalign.store.database import Store
from evalign.store.entries import read_entries
from evalign.store.evaluations import get_evaluation
from evalign.store.failures import FailedRerun, read_failed_reruns
from evalign.store.results import Result, read_results

_PAGE_ROWS = 512
_FIRST_PAGE_ROWS = 64
_PAGE_CHARACTERS = 8_000_000


class _Stored(NamedTuple):
    """What the store has for one column, by row."""

    results: dict[int, Result]
    failed_reruns: dict[int, FailedRerun]


Known = dict[PlannedColumn, _Stored]


@dataclass(slots=True)
class RowWork:
    number: int
    revision: int
    """The evaluation's revision when the row was read."""
    wanted: list[PlannedColumn]
    """In dependency order."""
    values: dict[str, Any]
    """What the wanted columns read, by name. A generated column with no usable value is absent."""
    underway: dict[str, asyncio.Event] = field(default_factory=dict)
    """An event for each generated column that others of this row wait for."""


async def work_pages(
    store: Store, plan: Plan, rows: Sequence[int], run_id: int | None
) -> AsyncIterator[list[RowWork]]:
    start, size = 0, _FIRST_PAGE_ROWS
    while start < len(rows):
        page = await store.reading(_read_page, plan, rows[start : start + size], run_id)
        yield page
        start += size
        sample = [len(v) for row in page[::16] for v in row.values.values() if isinstance(v, str)]
        size = max(1, min(_PAGE_ROWS, _PAGE_CHARACTERS // max([1, *sample])))


def _read_page(
    connection: Connection, plan: Plan, rows: Sequence[int], run_id: int | None
) -> list[RowWork]:
    # The revision is read first: an edit that slips in after it then counts as newer.
    evaluation = get_evaluation(connection, plan.evaluation_id)
    if evaluation is None:
        raise deleted()
    if rows and rows[-1] >= evaluation.row_count:  # Rows were forgotten since the run began.
        rows = [row for row in rows if row < evaluation.row_count]
    known: Known = {}
    for column in plan.columns:
        results = read_results(connection, column.stored.id, rows)
        failed = read_failed_reruns(connection, column.stored.id, rows) if results else {}
        known[column] = _Stored(results, failed)
    page = [
        RowWork(number, evaluation.revision, wanted, _generated(known, number, wanted, run_id))
        for number in rows
        if (wanted := _wanted_columns(known, number, run_id, plan.since))
    ]
    for source in plan.inputs if page else ():
        entries = read_entries(connection, source.id, rows)
        for row in page:
            row.values[source.name] = entries.get(row.number)
    return page


def _wanted_columns(
    known: Known, number: int, run_id: int | None, since: int | None
) -> list[PlannedColumn]:
    wanted: list[PlannedColumn] = []
    for column, (results, failed) in known.items():
        upstream = column.bound.upstream
        if is_wanted(
            column.cells, results.get(number), failed.get(number), run_id=run_id, since=since
        ) or (upstream and any(other.stored.name in upstream for other in wanted)):
            wanted.append(column)
    return wanted


def _generated(
    known: Known, number: int, wanted: list[PlannedColumn], run_id: int | None
) -> dict[str, Any]:
    """The stored values that this run may read. One that it failed to renew is not among them."""
    return {
        column.stored.name: as_input(result.status, result.content)
        for column, (results, failed) in known.items()
        if column.is_read
        and column not in wanted
        and (result := results.get(number))
        and not result.stale
        and result.status != "error"
        and not (number in failed and failed[number].run_id == run_id)
    }
