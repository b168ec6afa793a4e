"""The numbers in a column of data or generated text, and the order of its rows."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress

import numpy as np
from sqlalchemy import Connection

from evalign.core.collation import alphabetical_order
from evalign.core.errors import InputError
from evalign.core.jsontext import as_text
from evalign.core.text import counted
from evalign.store import grid
from evalign.store.evaluations import StoredColumn
from evalign.store.grid import RowNumbers
from evalign.studio.services.evaluations import read_contents
from evalign.tables.cell_values import read_numbers

_FIRST_WIDTH = 40
_MAY_BE_NUMBER = re.compile(r"[\W\deE]+")
_MAY_BE_THOUSANDS = re.compile(r"[.,]\d{3}")
_EXACT_FLOATS = 2**53


@dataclass(frozen=True)
class Numbers:
    """The cells of a column that are numbers, read as `evalign compare` reads them."""

    values: dict[int, float]
    """By row."""
    written: set[object]
    """The cells, which show whether a comma is the decimal mark."""
    note: str | None
    """About the cells that could be either of two numbers, and so are left out."""
    are_percentages: bool = False


def numbers_in(connection: Connection, column: StoredColumn) -> Numbers:
    return _numbers(connection, column, grid.read_starts(connection, column, _FIRST_WIDTH))


def rows_in_order(connection: Connection, column: StoredColumn) -> tuple[RowNumbers, str | None]:
    """The filled rows, ascending: numbers by their size, then texts. Also the numbers' note."""

    def read(rows: Sequence[int], width: int) -> dict[int, str]:
        # A cell that was emptied meanwhile is not returned.
        return defaultdict(str, grid.read_starts(connection, column, width, rows))

    starts = grid.read_starts(connection, column, _FIRST_WIDTH)
    numbers = _numbers(connection, column, starts)
    for row in numbers.values:
        del starts[row]
    by_size = sorted(numbers.values, key=numbers.values.__getitem__)
    order = by_size + alphabetical_order(starts, _FIRST_WIDTH, read)
    return np.array(order, np.int32), numbers.note


def read_bound(column: StoredColumn, written: str, numbers: Numbers | None = None) -> float:
    """Read a filter's number as if it were a cell of the column.

    Among percentages, both 80 and 0.8 mean 80%.
    """
    cells = [*(numbers.written if numbers and _MAY_BE_THOUSANDS.search(written) else ()), written]
    values, doubtful = read_numbers(cells)
    if len(cells) - 1 in doubtful:
        raise InputError(
            f"'{written}' could be a fraction or a number with a thousands separator. To filter "
            f"'{column.name}', write it without the separator, or add a 0 to the fraction."
        )
    if values[-1] is None:
        raise InputError(f"To filter '{column.name}', give a number, not '{written}'.")
    if numbers and numbers.are_percentages and "%" not in written and abs(values[-1]) > 1:
        return values[-1] / 100
    return _exact(values[-1], written)


def _numbers(connection: Connection, column: StoredColumn, starts: Mapping[int, str]) -> Numbers:
    cells: dict[int, str | float] = dict(
        compress(starts.items(), map(_MAY_BE_NUMBER.fullmatch, starts.values()))
    )
    if not cells:
        return Numbers({}, set(), None)
    cut = [row for row in cells if len(starts[row]) >= _FIRST_WIDTH]
    for page in grid.in_pages(cut):
        cells |= {row: as_text(v) for row, v in read_contents(connection, column, page).items()}
    if any("," in starts[row] for row in cells):
        # The JSON number 1.234 is a fraction, whatever mark the texts beside it use.
        for row in cells.keys() & grid.rows_of_json(connection, column).tolist():
            if "." in starts[row]:
                with suppress(ValueError):
                    cells[row] = float(cells[row])
    rows = list(cells)
    values, doubtful = read_numbers(list(cells.values()))
    found = {
        row: _exact(value, cells[row])
        for row, value in zip(rows, values, strict=True)
        if value is not None
    }
    note = None
    if doubtful:
        first = rows[doubtful[0]]
        note = (
            f"'{column.name}' has {counted(len(doubtful), 'cell')} that could be a fraction or a "
            f"number with a thousands separator, such as '{cells[first]}' in row {first + 1:,}. "
            "Such a cell counts as text. Write it with a decimal point and no separator."
        )
    are_percentages = bool(found) and all("%" in str(cells[row]) for row in found)
    return Numbers(found, set(cells.values()), note, are_percentages)


def _exact(value: float, cell: str | float) -> float:
    """Long ids differ in digits that a float drops."""
    if abs(value) >= _EXACT_FLOATS:
        with suppress(ValueError):
            return int(cell)
    return value
