"""Whole-column queries for sorting, filtering and counting.

Row numbers travel as one string per query, which is many times faster than a result row each.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    ColumnElement,
    Connection,
    Double,
    Select,
    Table,
    Text,
    case,
    cast,
    func,
    select,
    type_coerce,
)

from evalign.store.evaluations import DATA, StoredColumn
from evalign.store.schema.evaluations import entries, results

RowNumbers = NDArray[np.int32]

_MOST_GROUPS = 500
_SORTED_CHARACTERS = 48
_NUMBER = r"^\s*[-+]?([0-9]{1,100}\.?[0-9]{0,100}|\.[0-9]{1,100})([eE][-+]?[0-9]{1,2})?\s*$"


class State(IntEnum):
    MISSING = 0
    SCORED = 1
    NOT_APPLICABLE = 2
    ERROR = 3
    STALE = 4


@dataclass(frozen=True)
class Scores:
    """A computed column, by row. A value is NaN unless it is a current score."""

    states: NDArray[np.int8]
    values: NDArray[np.float64]


def read_scores(connection: Connection, column_id: int, row_count: int) -> Scores:
    scores = Scores(np.zeros(row_count, np.int8), np.full(row_count, np.nan))
    kinds = (results.c.stale, results.c.status, results.c.value)
    state = case(
        (results.c.stale, State.STALE.value),
        else_=case({each.name.lower(): each.value for each in State}, value=results.c.status),
    )
    cells = select(state, results.c.value).where(results.c.column_id == column_id)
    grouped = cells.add_columns(_joined(results.c.row)).group_by(*kinds)
    groups = connection.execute(grouped.limit(_MOST_GROUPS)).all()
    for code, value, listed in groups:
        rows = _numbers(listed)
        scores.states[rows], scores.values[rows] = code, value
    if len(groups) == _MOST_GROUPS:  # as with a similarity, where nearly every score differs
        with connection.execute(cells.add_columns(results.c.row)) as found:
            plain = iter(found.cursor.fetchone, None)  # the driver's tuples are much cheaper
            read = np.fromiter(plain, [("state", "i1"), ("value", "f8"), ("row", "i4")])
        scores.states[read["row"]], scores.values[read["row"]] = read["state"], read["value"]
    scores.values[scores.states != State.SCORED] = np.nan
    return scores


def rows_containing(connection: Connection, column: StoredColumn, words: str) -> RowNumbers:
    """Find text in any letter case."""
    text = _text(column)
    found: ColumnElement[Any]
    if connection.dialect.name != "sqlite":
        found = text.icontains(words, autoescape=True)
    elif words.isascii():
        found = text.contains(words, autoescape=True)
    else:  # SQLite's LIKE knows the cases of ASCII letters only
        found = text.op("GLOB", is_comparison=True)(f"*{''.join(map(_any_case, words))}*")
    return _listed(connection, _rows(column).where(found))


def rows_equal(connection: Connection, column: StoredColumn, words: str) -> RowNumbers:
    return _listed(connection, _rows(column).where(_text(column) == words))


def rows_filled(connection: Connection, column: StoredColumn) -> RowNumbers:
    return _listed(connection, _rows(column).where(_text(column) != ""))


def rows_past(
    connection: Connection, column: StoredColumn, bound: float, *, upward: bool
) -> RowNumbers:
    """The rows that hold a number which is at least, or else at most, the bound."""
    size = _size(connection, _start(column))
    return _listed(connection, _rows(column).where(size >= bound if upward else size <= bound))


def rows_in_order(connection: Connection, column: StoredColumn) -> RowNumbers:
    """The filled rows, ascending: numbers by their size, then texts by how they start."""
    starts = _rows(column).add_columns(_start(column).label("start"))
    # Materialized, so that the long texts are read once and not for each use of their start.
    short = starts.cte().prefix_with("MATERIALIZED")
    text = short.c.start
    filled = select(short.c.row).where(text != "")
    order = _size(connection, text).nulls_last(), text, short.c.row
    return _listed(connection, filled.order_by(*order))


def _size(connection: Connection, text: ColumnElement[str]) -> ColumnElement[float]:
    """The number that a text in lower case is, else null."""
    is_number: ColumnElement[bool]
    if connection.dialect.name == "sqlite":
        # Text compared with a number is converted only if all of it is one, unlike in a cast.
        is_number = (text < ":") & (cast(text, Double) == type_coerce(text, Double))
    else:
        is_number = text.regexp_match(_NUMBER)
    return case((is_number, cast(text, Double)))


def _table(column: StoredColumn) -> Table:
    return entries if column.kind == DATA else results


def _text(column: StoredColumn) -> ColumnElement[str]:
    return type_coerce(_table(column).c.text, Text)


def _start(column: StoredColumn) -> ColumnElement[str]:
    return func.lower(func.substr(_text(column), 1, _SORTED_CHARACTERS))


def _rows(column: StoredColumn) -> Select[Any]:
    table = _table(column)
    return select(table.c.row).where(table.c.column_id == column.id)


def _any_case(letter: str) -> str:
    cases = {form for form in (letter, letter.lower(), letter.upper()) if len(form) == 1}
    return f"[{''.join(cases)}]" if len(cases) > 1 or letter in "*?[" else letter


def _joined(row: ColumnElement[int]) -> ColumnElement[str]:
    return func.aggregate_strings(cast(row, Text), ",")


def _listed(connection: Connection, rows: Select[Any]) -> RowNumbers:
    return _numbers(connection.scalar(select(_joined(rows.subquery().c.row))) or "")


def _numbers(listed: str) -> RowNumbers:
    return np.fromstring(listed, np.int32, sep=",")
