"""Copying an embedded store into PostgreSQL: from one snapshot, and all of it or nothing."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Table, func, literal, select, text

from evalign.core.errors import InputError
from evalign.store.database import Store, open_store
from evalign.store.engines import database_url, embedded_url, home_folder
from evalign.store.schema import metadata

_ROWS_PER_REPORT = 5000


@dataclass(frozen=True)
class Copy:
    source: str
    target: str
    rows: dict[str, int]
    """By table."""
    secret_file: Path | None
    """Where the secret of the stored keys is kept, unless the environment gives it."""


def copy_embedded_store(url: str, progress: Callable[[int, int], None]) -> Copy:
    home = home_folder()
    target_url = _target_url(url, home)
    with open_store(_source_url(home)) as source, open_store(target_url) as target:
        counts = _copy(source, target, progress)
    secret_file = home / "secret.key"
    in_use = secret_file.exists() and not os.environ.get("EVALIGN_SECRET_KEY")
    return Copy(source.location, target.location, counts, secret_file if in_use else None)


def _target_url(url: str, home: Path) -> URL:
    with suppress(InputError):
        if url.startswith("postgres"):
            return database_url(url, home)
    raise InputError("Give the database to fill as postgresql://USER:PASSWORD@HOST/DATABASE.")


def _source_url(home: Path) -> URL:
    """Return the embedded store's URL, ignoring EVALIGN_DATABASE_URL, which may name the target."""
    named = os.environ.get("EVALIGN_DATABASE_URL", "")
    url = database_url(named, home) if named.startswith("sqlite") else embedded_url(home)
    if not Path(str(url.database)).is_file():
        raise InputError(
            f"There is no store at {url.database}. Run this in the folder that holds .evalign, "
            "or set EVALIGN_HOME."
        )
    return url


def _copy(source: Store, target: Store, progress: Callable[[int, int], None]) -> dict[str, int]:
    tables = metadata.sorted_tables
    with source.read() as reading, target.write() as writing:
        _claim_empty(writing, tables, target.location)
        counts = {table.name: _count(reading, table) for table in tables}
        done, total = 0, sum(counts.values())
        for table in tables:
            for _ in _copy_rows(reading, writing, table):
                done += 1
                if done % _ROWS_PER_REPORT == 0:
                    progress(done, total)
            if (arrived := _count(writing, table)) != counts[table.name]:
                raise _not_copied(table, f"{arrived:,} of {counts[table.name]:,} rows arrived")
            _continue_numbering(reading, writing, table)
        writing.exec_driver_sql(f"ANALYZE {_names(writing, tables)}")
    return counts


def _claim_empty(connection: Connection, tables: Sequence[Table], location: str) -> None:
    connection.exec_driver_sql(f"LOCK TABLE {_names(connection, tables)} IN EXCLUSIVE MODE")
    for table in tables:
        if connection.scalar(select(literal(1)).select_from(table).limit(1)):
            raise InputError(
                f"{location} already holds data (in '{table.name}'), and stores are never merged. "
                "Copy into a new database, before anything else uses it."
            )


def _copy_rows(reading: Connection, writing: Connection, table: Table) -> Iterator[None]:
    """Copy a table's rows without decoding them, since both databases encode values alike."""
    import psycopg

    quote = writing.dialect.identifier_preparer.quote_identifier
    name, columns = quote(table.name), ", ".join(map(quote, table.columns.keys()))
    driver: Any = writing.connection.driver_connection
    try:
        with driver.cursor() as cursor, cursor.copy(f"COPY {name} ({columns}) FROM STDIN") as copy:
            for row in reading.exec_driver_sql(f"SELECT {columns} FROM {name}"):
                copy.write_row(row)
                yield
    except psycopg.Error as error:
        raise _not_copied(table, str(error).partition("\n")[0]) from None


def _continue_numbering(reading: Connection, writing: Connection, table: Table) -> None:
    """Go on after the highest id ever given, so that a deleted row's is not used again."""
    if (key := table.autoincrement_column) is None:
        return
    ever = reading.scalar(
        text("SELECT seq FROM sqlite_sequence WHERE name = :n"), {"n": table.name}
    )
    if last := max(ever or 0, reading.scalar(select(func.max(key))) or 0):
        sequence = func.pg_get_serial_sequence(_names(writing, [table]), key.name)
        writing.execute(select(func.setval(sequence, last)))


def _count(connection: Connection, table: Table) -> int:
    return connection.execute(select(func.count()).select_from(table)).scalar_one()


def _names(connection: Connection, tables: Sequence[Table]) -> str:
    quote = connection.dialect.identifier_preparer.quote_identifier
    return ", ".join(quote(table.name) for table in tables)


def _not_copied(table: Table, cause: str) -> InputError:
    return InputError(
        f"The table '{table.name}' could not be copied: {cause}. Nothing was written, so the copy "
        "can be tried again."
    )
