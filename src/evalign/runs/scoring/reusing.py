"""Taking an earlier run's API replies into a run with other evaluators or rows."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection

from evalign.columns.column import Column
from evalign.core.jsontext import to_json
from evalign.runs.scoring.definitions import Plan
from evalign.store.entries import read_entries
from evalign.store.evaluations import StoredColumn, columns_of
from evalign.store.results import copy_results, read_results

_PAGE_ROWS = 512


def api_columns(bound: Iterable[Column]) -> list[Column]:
    """The columns that call the user's app, whose replies may change at any time."""
    return [column for column in bound if not column.spec.is_reusable]


def copy_replies(connection: Connection, earlier_id: int, plan: Plan, row_count: int) -> None:
    """Copy the generated cells whose definition, row number and inputs are all unchanged."""
    earlier = {column.name: column for column in columns_of(connection, earlier_id)}
    current = {column.name: column for column in columns_of(connection, plan.evaluation_id)}
    for column in plan.columns:
        source, inputs = earlier.get(column.stored.name), set(column.bound.mapping.values())
        if column.bound.scale or source is None or not inputs <= earlier.keys():
            continue
        if source.fingerprint != column.stored.fingerprint:
            continue
        for start in range(0, row_count, _PAGE_ROWS):
            page = range(start, min(start + _PAGE_ROWS, row_count))
            rows = list(_values(connection, source, page))
            for name in inputs:
                then, now = (_values(connection, each[name], page) for each in (earlier, current))
                rows = [row for row in rows if row in now and then.get(row) == now[row]]
            copy_results(connection, source.id, column.stored.id, rows)


def _values(connection: Connection, column: StoredColumn, rows: Sequence[int]) -> dict[int, str]:
    """The usable cells by row, as JSON, in which 1 and true differ."""
    if not column.is_computed:
        entries = read_entries(connection, column.id, rows)
        return {row: to_json(entries.get(row)) for row in rows}
    return {
        row: to_json(result.content)
        for row, result in read_results(connection, column.id, rows).items()
        if not result.stale and result.status != "error"
    }
