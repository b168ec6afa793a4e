"""Writing many rows quickly, on SQLite and PostgreSQL alike."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

from sqlalchemy import Boolean, Connection, Dialect, Float, String, Table

from evalign.store.column_types import AnyText, are_plain

# Statements come in a few sizes, so that each is prepared once. One statement for many rows also
# hands over the interpreter lock once, where `executemany` does so for every row.
_ROWS_PER_STATEMENT = (256, 64, 16, 4, 1)


def upsert(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert rows that all have the same keys, replacing those whose primary key exists."""
    if rows:
        names = tuple(rows[0])
        upsert_tuples(connection, table, names, [[row[name] for name in names] for row in rows])


def upsert_tuples(
    connection: Connection, table: Table, names: tuple[str, ...], rows: Sequence[Sequence[Any]]
) -> None:
    dialect, width = connection.dialect, len(names)
    if dialect.name == "postgresql":
        # It refuses one key twice in a statement; a fixed order also rules out deadlocks.
        key_places = [names.index(column.name) for column in table.primary_key]
        by_key = {tuple(row[place] for place in key_places): row for row in rows}
        rows = [by_key[key] for key in sorted(by_key)]
    values = list(chain.from_iterable(rows))
    for place, name in enumerate(names):
        kind = table.c[name].type
        convert = kind.dialect_impl(dialect).bind_processor(dialect)
        if isinstance(kind, AnyText) and are_plain(values[place::width]):
            continue
        if convert and not isinstance(kind, Boolean):
            values[place::width] = map(convert, values[place::width])
    if dialect.name == "sqlite":
        _send_rows(connection, table, names, values)
    elif values:
        _send_arrays(connection, table, names, values)


def _send_rows(
    connection: Connection, table: Table, names: tuple[str, ...], values: list[Any]
) -> None:
    start, width = 0, len(names)
    for size in _ROWS_PER_STATEMENT:
        while len(values) - start >= size * width:
            statement = _statement(connection.dialect, table, names, size)
            connection.exec_driver_sql(statement, tuple(values[start : start + size * width]))
            start += size * width


def _send_arrays(
    connection: Connection, table: Table, names: tuple[str, ...], values: list[Any]
) -> None:
    """Insert with one binary array per column, which takes psycopg a sixth of the usual time."""
    arrays = []
    for place, name in enumerate(names):
        array = values[place :: len(names)]
        if isinstance(table.c[name].type, Float):  # An array cannot mix 1 and 0.5.
            array = [None if value is None else float(value) for value in array]
        # One of only NULLs would have no type. `unnest` fills a missing array with them.
        arrays.append(None if array.count(None) == len(array) else array)
    connection.exec_driver_sql(_statement(connection.dialect, table, names, None), tuple(arrays))


@lru_cache(256)
def _statement(dialect: Dialect, table: Table, names: tuple[str, ...], size: int | None) -> str:
    """Build the statement for `size` rows of parameters or, if it is None, one array per column."""
    quote = dialect.identifier_preparer.quote_identifier
    if size:
        source = "VALUES " + ", ".join([f"({', '.join('?' * len(names))})"] * size)
    else:
        kinds = [table.c[name].type for name in names]
        # A cast to VARCHAR(n) would cut a longer text without a word.
        casts = ["TEXT" if isinstance(kind, String) else kind.compile(dialect) for kind in kinds]
        source = f"SELECT * FROM unnest({', '.join(f'%b::{cast}[]' for cast in casts)})"
    key = [column.name for column in table.primary_key]
    updates = ", ".join(f"{quote(n)} = excluded.{quote(n)}" for n in names if n not in key)
    return (
        f"INSERT INTO {quote(table.name)} ({', '.join(map(quote, names))}) "
        f"{source} ON CONFLICT ({', '.join(map(quote, key))}) "
        + (f"DO UPDATE SET {updates}" if updates else "DO NOTHING")
    )
