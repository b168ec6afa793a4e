"""Whole-column queries for sorting, filtering and counting.

Row numbers travel as one string per query, which is many times faster than a result row each.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Table,
    Text,
    case,
    cast,
    false,
    func,
    or_,
    select,
    type_coerce,
)

from evalign.core.jsontext import as_text, from_json
from evalign.store.evaluations import DATA, StoredColumn
from evalign.store.schema.base import ESCAPED
from evalign.store.schema.evaluations import entries, results

RowNumbers = NDArray[np.int32]

_MOST_GROUPS = 500
_ROWS_PER_PAGE = 2000
_LARGEST_INTEGER = 2**31 - 1
_SIGMAS = "σςΣ"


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
    """Find text in any letter case. Of a list or an object only the values are searched."""
    table = _table(column)
    return _search(connection, column, table.c.text, words, table.c.is_json)


def rows_with_reason(connection: Connection, column: StoredColumn, words: str) -> RowNumbers:
    return _search(connection, column, results.c.reason, words, false())


def rows_equal(connection: Connection, column: StoredColumn, words: str) -> RowNumbers:
    return _listed(connection, _rows(column).where(_table(column).c.text == words))


def rows_filled(connection: Connection, column: StoredColumn) -> RowNumbers:
    return _listed(connection, _rows(column).where(_text(column) != ""))


def rows_of_json(connection: Connection, column: StoredColumn) -> RowNumbers:
    return _listed(connection, _rows(column).where(_table(column).c.is_json))


def read_starts(
    connection: Connection, column: StoredColumn, width: int, rows: Sequence[int] | None = None
) -> dict[int, str]:
    """At least the first `width` characters of the filled cells, in the order of their rows."""
    table, text = _table(column), _text(column)
    start = func.substr(text, 1, min(width, _LARGEST_INTEGER))
    query = _rows(column).add_columns(start).where(text != "").order_by(table.c.row)
    if rows is not None and len(rows) <= _ROWS_PER_PAGE:
        query = query.where(table.c.row.in_(rows))
    with connection.execute(query) as found:
        plain: Iterator[Any] = iter(found.cursor)  # type: ignore[call-overload]
        wanted = None if rows is None else set(rows)
        starts = dict(plain if wanted is None else (cell for cell in plain if cell[0] in wanted))
    for page in in_pages([row for row, start in starts.items() if start[0] == ESCAPED]):
        whole = _rows(column).add_columns(table.c.text).where(table.c.row.in_(page))
        starts.update(connection.execute(whole).all())
    return starts


def in_pages(rows: Sequence[int]) -> Iterator[Sequence[int]]:
    """A statement can name only so many rows."""
    return (rows[at : at + _ROWS_PER_PAGE] for at in range(0, len(rows), _ROWS_PER_PAGE))


def holds_words(value: object, words: str) -> bool:
    """The search of `rows_containing`, on one value."""
    wanted, parts = _folded(words), [value]
    for part in parts:
        if isinstance(part, dict | list):
            parts += part.values() if isinstance(part, dict) else part
        elif wanted in _folded(as_text(part)):
            return True
    return False


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower().replace("ς", "σ")


def _search(
    connection: Connection,
    column: StoredColumn,
    stored: ColumnElement[str],
    words: str,
    is_json: ColumnElement[bool],
) -> RowNumbers:
    """The database settles plain text. Text that is stored with escapes is decoded here."""
    text, row = type_coerce(stored, Text), _table(column).c.row
    forms = {unicodedata.normalize(form, _bindable(words)) for form in ("NFC", "NFD")}
    as_typed = or_(*(_contains(connection, text, form) for form in forms))
    # A list or an object from a CSV file is text, which starts as its JSON does.
    first = func.substr(text, 1, 1)
    is_encoded = first.in_(["[", "{", ESCAPED])
    has_escapes = text.contains("\\", autoescape=True)
    query = _rows(column).where(as_typed | (is_encoded & has_escapes))
    # One pass gives both kinds: the rows that need decoding come negated.
    signed = case((is_json | (first == ESCAPED) | (is_encoded & ~as_typed), -1 - row), else_=row)
    listed = _listed(connection, query.with_only_columns(signed.label("row")))
    found = listed[listed >= 0].tolist()
    for page in in_pages((-1 - listed[listed < 0]).tolist()):
        for number, cell in connection.execute(
            _rows(column).add_columns(stored).where(row.in_(page))
        ):
            if holds_words(_parsed(cell), words):
                found.append(number)
    return np.array(found, np.int32)


def _parsed(text: str) -> object:
    try:
        return from_json(text)
    except (ValueError, RecursionError):
        return text


def _bindable(words: str) -> str:
    """Stand in for the characters that databases refuse, which only escaped text can hold."""
    return re.sub("[\0\ud800-\udfff]", "\ufffe", words)


def _contains(connection: Connection, text: ColumnElement[str], words: str) -> ColumnElement[bool]:
    """Beyond ASCII, SQLite knows no letter case and PostgreSQL only that of its locale."""
    if connection.dialect.name == "sqlite":
        if words.isascii():
            return text.contains(words, autoescape=True)
        pattern = "".join(
            _any_case(each) or (f"[{each}]" if each in "*?[" else each) for each in words
        )
        return text.op("GLOB", is_comparison=True)(f"*{pattern}*")
    if words.isascii():
        return text.collate("C").icontains(words, autoescape=True)
    return text.regexp_match("".join(_any_case(each) or re.escape(each) for each in words))


def _table(column: StoredColumn) -> Table:
    return entries if column.kind == DATA else results


def _text(column: StoredColumn) -> ColumnElement[str]:
    return type_coerce(_table(column).c.text, Text)


def _rows(column: StoredColumn) -> Select[Any]:
    table = _table(column)
    return select(table.c.row).where(table.c.column_id == column.id)


def _any_case(letter: str) -> str | None:
    """A pattern for a letter that has several cases."""
    forms = _SIGMAS if letter in _SIGMAS else (letter, letter.lower(), letter.upper())
    cases = sorted({form for form in forms if len(form) == 1})
    return f"[{''.join(cases)}]" if len(cases) > 1 else None


def _joined(row: ColumnElement[int]) -> ColumnElement[str]:
    return func.aggregate_strings(cast(row, Text), ",")


def _listed(connection: Connection, rows: Select[Any]) -> RowNumbers:
    return _numbers(connection.scalar(select(_joined(rows.subquery().c.row))) or "")


def _numbers(listed: str) -> RowNumbers:
    return np.fromstring(listed, np.int32, sep=",")
