"""Finding the copies of a case among the rows of a stored evaluation."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection

from evalign.analysis.contents import INPUTS, SAMPLE_ROWS, Kind, data_columns, hash_cells, kind_of
from evalign.analysis.copies import Copies, find_copies
from evalign.evaluators.variables import role_of
from evalign.store.entries import read_entries
from evalign.store.evaluations import DATA, GENERATED, StoredColumn

_PAGE_ROWS = 5000


def stored_copies(
    connection: Connection, columns: Sequence[StoredColumn], row_count: int
) -> Copies:
    """`columns` are the data columns and the computed ones, which say what the inputs are."""
    ids = {column.name: column.id for column in columns if column.kind == DATA}

    def cells(name: str, start: int, count: int) -> list[Any]:
        rows = range(start, min(start + count, row_count))
        return list(map(read_entries(connection, ids[name], rows).get, rows))

    def hashes(name: str) -> list[int]:
        pages = (cells(name, start, _PAGE_ROWS) for start in range(0, row_count, _PAGE_ROWS))
        return [cell for page in pages for cell in hash_cells(page)]

    kinds = {
        name: kind_of(name, cells(name, 0, SAMPLE_ROWS), is_generated=f"{name}.status" in ids)
        for name in data_columns(list(ids), ())
    }
    for column in columns:
        for variable, name in column.spec.get("map", {}).items() if column.is_computed else ():
            role = "input" if column.kind == GENERATED else role_of(variable)
            if name in kinds and role in ("input", "output") and kinds[name] is not Kind.QUESTION:
                kinds[name] = Kind.QUESTION if role == "input" else Kind.OUTPUT

    def are_samples() -> bool:
        varying = (len(set(hashes(name))) > 1 for name in kinds if kinds[name] is not Kind.ID)
        return any(column.kind == GENERATED for column in columns) or any(varying)

    inputs = [name for name, kind in kinds.items() if kind in INPUTS]
    return find_copies(kinds, hashes, inputs, are_samples=are_samples)
