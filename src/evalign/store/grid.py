"""Whole-column queries for sorting, filtering and counting.

Row numbers travel as one string per query, which is many times faster than a result row each.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    ColumnCollection,
    ColumnElement,
    Connection,
    Select,
    Text,
    case,
    cast,
    exists,
    false,
    func,
    or_,
    select,
    type_coerce,
)

from evalign.core import errors
from evalign.core.jsontext import as_text, from_json
from evalign.store.column_types import ESCAPED
from evalign.store.evaluations import DATA, StoredColumn
from evalign.store.schema import columns, edits, entries, evaluations, results

RowNumbers = NDArray[np.int32]
Cells = ColumnCollection[str, Any]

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
    labels: list[str] = field(default_factory=list)
    """The labels of a column that gives labels, sorted. A value is then an index into them."""


def read_scores(connection: Connection, column_id: int, row_count: int) -> Scores:
    scores = Scores(np.zeros(row_count, np.int8), np.full(row_count, np.nan))
    kinds = (results.c.stale, results.c.status, results.c.value, results.c.label)
    state = case(
        (results.c.stale, State.STALE.value),
        else_=case({each.name.lower(): each.value for each in State}, value=results.c.status),
    )
    # Rows may have been appended since they were counted. The sum keeps the tally's index in use.
    cells = select(state, results.c.value).where(
        results.c.column_id == column_id, results.c.row + 0 < row_count
    )
    grouped = cells.add_columns(results.c.label, _joined(results.c.row)).group_by(*kinds)
    groups = connection.execute(grouped.limit(_MOST_GROUPS)).all()
    if len(groups) == _MOST_GROUPS:  # as with a similarity, where nearly every score differs
        with connection.execute(cells.add_columns(results.c.row)) as found:
            plain = iter(found.cursor.fetchone, None)  # the driver's tuples are much cheaper
            read = np.fromiter(plain, [("state", "i1"), ("value", "f8"), ("row", "i4")])
        scores.states[read["row"]], scores.values[read["row"]] = read["state"], read["value"]
        has_labels = any(group.label is not None for group in groups)
        groups = connection.execute(grouped).all() if has_labels else []
    scores.labels.extend(sorted({g.label for g in groups if g[0] == State.SCORED} - {None}))
    indexes = {label: index for index, label in enumerate(scores.labels)}
    for code, value, label, listed in groups:
        rows = _numbers(listed)
        scores.states[rows], scores.values[rows] = code, indexes.get(label, value)
    scores.values[scores.states != State.SCORED] = np.nan
    return scores


def rows_containing(connection: Connection, column: StoredColumn, words: str) -> RowNumbers:
    """Find text in any letter case. Of a list or an object only the values are searched."""
    cells = _cells(connection, column)
    return _search(connection, cells, cells.text, words, cells.is_json)


def rows_with_reason(connection: Connection, column: StoredColumn, words: str) -> RowNumbers:
    cells = _cells(connection, column)
    return _search(connection, cells, cells.reason, words, false())


def rows_equal(connection: Connection, column: StoredColumn, words: str) -> RowNumbers:
    cells = _cells(connection, column)
    return _listed(connection, select(cells.row).where(cells.text == words))


def rows_filled(connection: Connection, column: StoredColumn) -> RowNumbers:
    cells = _cells(connection, column)
    return _listed(connection, select(cells.row).where(type_coerce(cells.text, Text) != ""))


def rows_of_json(connection: Connection, column: StoredColumn) -> RowNumbers:
    cells = _cells(connection, column)
    return _listed(connection, select(cells.row).where(cells.is_json))


def read_starts(
    connection: Connection, column: StoredColumn, width: int, rows: Sequence[int] | None = None
) -> dict[int, str]:
    """At least the first `width` characters of the filled cells, in the order of their rows."""
    cells = _cells(connection, column)
    text = type_coerce(cells.text, Text)
    start = func.substr(text, 1, min(width, _LARGEST_INTEGER))
    query = select(cells.row, start).where(text != "").order_by(cells.row)
    if rows is not None and len(rows) <= _ROWS_PER_PAGE:
        query = query.where(cells.row.in_(rows))
    with connection.execute(query) as found:
        plain: Iterator[Any] = iter(found.cursor)  # type: ignore[call-overload]
        wanted = None if rows is None else set(rows)
        starts = dict(plain if wanted is None else (cell for cell in plain if cell[0] in wanted))
    for page in in_pages([row for row, start in starts.items() if start[0] == ESCAPED]):
        whole = select(cells.row, cells.text).where(cells.row.in_(page))
        starts.update(connection.execute(whole).all())
    return starts


def in_pages(rows: Sequence[int]) -> Iterator[Sequence[int]]:
    """Split rows into pages, since a statement can have only a limited number of parameters."""
    return (rows[at : at + _ROWS_PER_PAGE] for at in range(0, len(rows), _ROWS_PER_PAGE))


def holds_words(value: object, words: str) -> bool:
    """Tell whether one value matches, by the same rules as `rows_containing`."""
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
    cells: Cells,
    stored: ColumnElement[str],
    words: str,
    is_json: ColumnElement[bool],
) -> RowNumbers:
    """Find matching rows: plain text in the database, and text stored with escapes in Python."""
    text, row = type_coerce(stored, Text), cells.row
    forms = {unicodedata.normalize(form, _bindable(words)) for form in ("NFC", "NFD")}
    as_typed = or_(*(_contains(connection, text, form) for form in forms))
    # A list or an object from a CSV file is text, which starts as its JSON does.
    first = func.substr(text, 1, 1)
    is_encoded = first.in_(["[", "{", ESCAPED])
    has_escapes = text.contains("\\", autoescape=True)
    query = select(row).where(as_typed | (is_encoded & has_escapes))
    # One pass gives both kinds: the rows that need decoding come negated.
    signed = case((is_json | (first == ESCAPED) | (is_encoded & ~as_typed), -1 - row), else_=row)
    listed = _listed(connection, query.with_only_columns(signed.label("row")))
    found = listed[listed >= 0].tolist()
    for page in in_pages((-1 - listed[listed < 0]).tolist()):
        for number, cell in connection.execute(select(row, stored).where(row.in_(page))):
            if holds_words(_parsed(cell), words):
                found.append(number)
    return np.array(found, np.int32)


def _parsed(text: str) -> object:
    try:
        return from_json(text)
    except (ValueError, RecursionError):
        return text


def _bindable(words: str) -> str:
    """Replace the characters that databases refuse in a parameter. Only escaped text holds them."""
    return re.sub("[\0\ud800-\udfff]", "\ufffe", words)


def _contains(connection: Connection, text: ColumnElement[str], words: str) -> ColumnElement[bool]:
    """Build a condition that ignores letter case, which databases do reliably only for ASCII."""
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


def _cells(connection: Connection, column: StoredColumn) -> Cells:
    """Return a column as a table. Data are the dataset's entries under the newest edits."""
    if column.kind != DATA:
        return select(results).filter_by(column_id=column.id).subquery().c
    edited = select(edits.c.row).filter_by(column_id=column.id)
    about = select(
        evaluations.c.dataset_id, evaluations.c.row_count, columns.c.position, edited.exists()
    ).select_from(columns.join(evaluations))
    dataset_id, row_count, position, has_edits = errors.found(
        connection.execute(about.where(columns.c.id == column.id)).first(), "column"
    )
    imported = select(entries.c.row, entries.c.is_json, entries.c.text).where(
        entries.c.dataset_id == dataset_id,
        entries.c.position == (-1 if position is None else position),
        entries.c.row < row_count,
    )
    if not has_edits:
        return imported.subquery().c
    later = edits.alias()
    is_replaced = exists().where(
        later.c.column_id == column.id,
        later.c.row == edits.c.row,
        later.c.after_run > edits.c.after_run,
    )
    newest = edited.add_columns(edits.c.is_json, edits.c.text).where(~is_replaced)
    return imported.where(entries.c.row.not_in(edited)).union_all(newest).subquery().c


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
