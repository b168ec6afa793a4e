"""Copying a table into the store, in bounded memory."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from itertools import islice
from typing import Any

from evalign.core.jsontext import to_json
from evalign.runs.scoring.stops import interrupted
from evalign.store.database import Store, StoreError
from evalign.store.entries import insert_rows
from evalign.store.evaluations import (
    DATA,
    add_column,
    begin_evaluation,
    complete_evaluation,
    delete_evaluation,
)
from evalign.tables.reading import Table

_BATCH_ROWS = 2048
_BATCH_CHARACTERS = 4_000_000


class Rows:
    """The first `limit` rows of a table. Going through them also identifies their content."""

    def __init__(self, table: Table, limit: int | None = None) -> None:
        self.table = table
        self.digest = ""
        self.abandoned = False
        """Set it to end the reading that another thread does."""
        self.count = min(table.row_count, limit or table.row_count)

    def batches(self) -> Iterator[list[list[Any]]]:
        content = sha256(to_json([self.table.name, self.table.headers]).encode())
        batch: list[list[Any]] = []
        size = 0
        for row in islice(self.table.rows(), self.count):
            if self.abandoned:
                raise interrupted()
            encoded = to_json(row).encode()
            content.update(encoded)
            batch.append(row)
            size += len(encoded)
            if len(batch) == _BATCH_ROWS or size > _BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch
        self.digest = content.hexdigest()

    def identify(self) -> str:
        for _ in self.batches():
            pass
        return self.digest


def import_rows(store: Store, project_id: int, name: str, rows: Rows) -> int:
    """Make an evaluation of the rows, and return its id. A failure leaves nothing behind."""
    with store.write() as connection:
        evaluation_id = begin_evaluation(connection, project_id, name)
        column_ids = [
            add_column(connection, evaluation_id, column, DATA, header=header)
            for column, header in zip(rows.table.columns, rows.table.headers, strict=True)
        ]
    try:
        _store_batches(store, evaluation_id, column_ids, rows.batches())
    except BaseException:
        with suppress(StoreError), store.write() as connection:
            delete_evaluation(connection, evaluation_id)
        raise
    return evaluation_id


def _store_batches(
    store: Store, evaluation_id: int, column_ids: list[int], batches: Iterable[list[list[Any]]]
) -> None:
    count = 0
    # A transaction per batch lets other runs commit in between.
    for batch in batches:
        with store.write() as connection:
            insert_rows(connection, column_ids, count, batch)
        count += len(batch)
    with store.write() as connection:
        complete_evaluation(connection, evaluation_id, count)
