"""Queries on entries: the cells that were imported or typed."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, select

from evalign.core.jsontext import from_json, to_json
from evalign.store.bulk import upsert_tuples
from evalign.store.schema.evaluations import entries

_FIELDS = ("column_id", "row", "revision", "is_json", "text")


def encode(value: object) -> tuple[bool, str]:
    """Text is stored as it is, so that SQL can search and sort it; anything else as JSON."""
    return (False, value) if isinstance(value, str) else (True, to_json(value))


def decode(is_json: bool, text: str | None) -> Any:
    return from_json(text) if is_json and text is not None else text


def among(row: ColumnElement[int], rows: Sequence[int]) -> ColumnElement[bool]:
    """Select rows by number. A range is read in one sweep."""
    return row.between(rows.start, rows.stop - 1) if isinstance(rows, range) else row.in_(rows)


def insert_rows(
    connection: Connection, column_ids: Sequence[int], first_row: int, rows: Sequence[Sequence[Any]]
) -> None:
    """Store whole rows. A missing value is stored as no entry at all."""
    cells = [
        (column_id, number, 0, *encode(value))
        for column_id, values in zip(column_ids, zip(*rows, strict=True), strict=True)
        for number, value in enumerate(values, first_row)
        if value is not None
    ]
    upsert_tuples(connection, entries, _FIELDS, cells)


def read_entries(connection: Connection, column_id: int, rows: Sequence[int]) -> dict[int, Any]:
    query = select(entries.c.row, entries.c.is_json, entries.c.text).where(
        entries.c.column_id == column_id, among(entries.c.row, rows)
    )
    return {row: decode(is_json, text) for row, is_json, text in connection.execute(query).all()}


def rows_edited_since(
    connection: Connection, column_ids: Sequence[int], rows: Sequence[int], revision: int
) -> set[int]:
    query = select(entries.c.row).where(
        entries.c.column_id.in_(column_ids),
        among(entries.c.row, rows),
        entries.c.revision > revision,
    )
    return set(connection.scalars(query))


def entry_revision(connection: Connection, column_id: int, row: int) -> int:
    query = select(entries.c.revision).filter_by(column_id=column_id, row=row)
    return connection.scalar(query) or 0


def write_entry(
    connection: Connection, column_id: int, row: int, revision: int, value: object
) -> None:
    upsert_tuples(connection, entries, _FIELDS, [(column_id, row, revision, *encode(value))])
