"""The results of earlier runs that came in with an imported file, and that new ones replace."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection

from evalign.columns.earlier_results import holds_results
from evalign.evaluators.score import RESULT_SUFFIXES, STATUS
from evalign.store.entries import read_entries
from evalign.store.evaluations import DATA, StoredColumn
from evalign.studio.services.evaluations import Sheet


def imported_results(
    connection: Connection, sheet: Sheet, *, generated: bool
) -> dict[str, list[StoredColumn]]:
    """Return the data columns of each result by its name, unless another column reads one."""
    data = {column.name: column for column in sheet.of_kind(DATA)}
    read = {name for column in sheet.columns for name in column.sources}

    def cells(name: str) -> Iterable[Any]:
        return read_entries(connection, data[name].id, range(sheet.evaluation.row_count)).values()

    found = {}
    for name in (each.removesuffix(STATUS) for each in data if each.endswith(STATUS)):
        parts = [name + end for end in RESULT_SUFFIXES if name + end in data]
        if read.isdisjoint(parts) and holds_results(name, data, cells, generated=generated):
            found[name] = [data[part] for part in parts]
    return found
