"""From rows of text, as CSV files and sheets hold them, to a table."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from evalign.core.errors import InputError
from evalign.core.remedies import option
from evalign.core.text import counted, shorten
from evalign.tables import limits
from evalign.tables.columns import count_familiar
from evalign.tables.headers import SAMPLE_ROWS, Row, find_header
from evalign.tables.table import Table, no_rows

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|average:?|mean:?", re.IGNORECASE)
_UNIT = re.compile(r"-+|[%$€]|m?s|USD|EUR|tokens|\([\w%$€/ -]{1,10}\)")
_FIGURE = re.compile(r"[-+]?[0-9][0-9.,]*%?")


@dataclass(frozen=True)
class Grid:
    """`scan` yields the rows that are not blank; `unit` is what their numbers count."""

    name: str
    unit: str
    scan: Callable[[], Iterator[Row]]

    def place(self, row: Row) -> str:
        return f"{self.name}, {self.unit} {row.number}"


def choose_header(grid: Grid, header_row: int | None) -> Row:
    if header_row is not None:
        header = next((row for row in grid.scan() if row.number >= header_row), None)
        if header is None or header.number != header_row:
            raise InputError(
                f"{grid.name}: {grid.unit} {header_row} holds no column names. "
                f"{option('header_row')} counts from 1."
            )
        return header
    sample = list(islice(grid.scan(), SAMPLE_ROWS))
    if not sample:
        raise no_rows(grid.name)
    position, doubtful = find_header(sample)
    if doubtful:
        first, other = sample[0], sample[position]
        raise InputError(
            f"{grid.place(first)}: {_excerpt(first)} could be a title or a column name. Say where "
            f"the column names are with {option('header_row', first.number)} or "
            f"{option('header_row', other.number)}."
        )
    return sample[position]


def read_grid(grid: Grid, header: Row) -> Table:
    """Check every row once, and return the table below `header`."""
    survey = _Survey(grid, header)
    for row in grid.scan():
        survey.see(row)
    survey.finish()
    width = len(header.cells)
    kept = [index for index in range(width) if index not in survey.unused]

    def rows() -> Iterator[list[Any]]:
        for number, cells in grid.scan():
            if number <= header.number or number in survey.skipped:
                continue
            if len(cells) == width == len(kept):
                yield cells
            else:
                yield [cells[index] if index < len(cells) else None for index in kept]

    headers = [header.cells[index] for index in kept]
    return Table(grid.name, headers, rows, survey.count, survey.notes, header_row=header.number)


class _Survey:
    """Counts the rows, refuses those that do not fit the header and notes what is left out."""

    def __init__(self, grid: Grid, header: Row) -> None:
        self.grid, self.header, self.width = grid, header, len(header.cells)
        self.unused = {index for index, cell in enumerate(header.cells) if not cell.strip()}
        limits.COLUMNS.check(self.width - len(self.unused), grid.place(header))
        self.is_familiar = count_familiar(header.cells) > 1
        self.skipped: set[int] = set()
        self.notes: list[str] = []
        self.count = self.titles = self.short = self.first_short = 0
        self.last = header

    def see(self, row: Row) -> None:
        cells = row.cells
        if row.number <= self.header.number:
            self._see_title(row)
        elif self.is_familiar and cells == self.header.cells:
            self.skipped.add(row.number)
        else:
            if self.is_familiar and self.last is self.header and _is_units(cells):
                self._note_kept(row, "units")
            if len(cells) != self.width:
                self._see_ragged(row)
            if self.unused:
                self.unused -= {i for i in self.unused if i < len(cells) and cells[i].strip()}
            self.count += 1
            self.last = row

    def finish(self) -> None:
        unit = self.grid.unit
        if self.titles > 5:
            self.notes.append(f"Skipped {counted(self.titles - 5, 'more row')} above the header.")
        if self.skipped:
            self.notes.append(
                f"Skipped {counted(len(self.skipped), 'repeat')} of the header, "
                f"first on {unit} {min(self.skipped)}."
            )
        if self.short:
            self.notes.append(
                f"The last cells are missing in {counted(self.short, 'row')}, "
                f"first on {unit} {self.first_short}."
            )
        if self.count > 2 and _is_total(self.last.cells):
            self._note_kept(self.last, "totals")

    def _note_kept(self, row: Row, likeness: str) -> None:
        """Such a row may as well be data, and only the user can tell."""
        self.notes.append(
            f"{self.grid.unit.capitalize()} {row.number} is read as data, though it looks like "
            f"{likeness}: {_excerpt(row)}. If it is not data, delete it from the file."
        )

    def _see_title(self, row: Row) -> None:
        if row.number < self.header.number:
            self.titles += 1
            if self.titles <= 5:
                self.notes.append(
                    f"Skipped {self.grid.unit} {row.number}, above the header: {_excerpt(row)}."
                )

    def _see_ragged(self, row: Row) -> None:
        size = len(row.cells)
        found = f"{self.grid.place(row)}: {counted(size, 'cell')} where the header has {self.width}"
        if size > self.width:
            if "".join(row.cells[self.width :]).strip():
                raise InputError(
                    f"{found}. Put double quotes around a cell that holds the separator or, if "
                    f"{self.grid.unit} {self.header.number} is a title, give "
                    f"{option('header_row')}."
                )
        elif size == 1 or size + len(self.last.cells) == self.width + 1:
            raise InputError(
                f"{found}: {_excerpt(row)}. Put double quotes around a cell that holds a line "
                "break, add the missing separators, or delete the line."
            )
        else:
            self.short += 1
            self.first_short = self.first_short or row.number


def _is_units(cells: Sequence[str]) -> bool:
    """Only dashes or units such as (ms), with nothing under the columns of text."""
    units = [cell.strip() for cell in cells if cell.strip()]
    return 0 < len(units) < len(cells) - 1 and all(map(_UNIT.fullmatch, units))


def _is_total(cells: Sequence[str]) -> bool:
    """A label such as Total, then only figures, with nothing under the other columns of text."""
    label, *figures = [cell.strip() for cell in cells if cell.strip()] or [""]
    return (
        bool(_TOTAL.fullmatch(label))
        and 0 < len(figures) < len(cells) - 1
        and all(map(_FIGURE.fullmatch, figures))
    )


def _excerpt(row: Row) -> str:
    return f"'{shorten(' '.join(row.cells), 60)}'"
