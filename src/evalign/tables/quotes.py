"""Noticing two stray quotes that are valid CSV and yet join several rows into one cell."""

import re
from dataclasses import dataclass

from evalign.core.errors import InputError
from evalign.tables.headers import Row

_LINE_END = re.compile(r"\r\n|\r|\n")
_THOUSANDS = re.compile(r"\b[0-9]{1,3},[0-9]{3}\b")
# With this many sound cells of several lines for each doubtful one, a program wrote the file.
_SOUND_PER_SUSPECT = 20


@dataclass
class QuoteAudit:
    """Looks at each row that takes up several lines."""

    sound: int = 0
    suspects: int = 0
    span: tuple[int, int] | None = None
    is_ragged: bool = False

    def see(self, row: Row, lines: list[str], width: int, separator: str, spaced: bool) -> None:
        ragged = len(row.cells) < width or any(row.cells[width:])
        if ragged or (
            width > 1
            and _lines_are_rows(row.cells, width, separator, spaced)
            and "".join(lines).rstrip("\r\n") != separator.join(map(quote, row.cells))
        ):
            self.suspects += 1
        elif width > 1:  # with one column nothing tells the two apart, so that gets a note
            self.sound += 1
            return
        if not self.span or (ragged and not self.is_ragged):
            self.span = (row.number, row.number + len(lines) - 1)
        self.is_ragged |= ragged

    def check(self, name: str) -> None:
        if self.span and (self.is_ragged or self.sound < self.suspects * _SOUND_PER_SUSPECT):
            first, last = self.span
            raise InputError(
                f"{name}, line {first}: quotes join lines {first} to {last} into one row, which "
                f"{'does not fit the header' if self.is_ragged else 'looks like several'}. Remove "
                "the stray quotes or, if it is one row, put each of its cells in quotes."
            )

    def notes(self) -> list[str]:
        if not self.span:
            return []
        return [f"Quotes join lines {self.span[0]} to {self.span[1]} into one row."]


def quote(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


def _lines_are_rows(cells: list[str], width: int, separator: str, spaced: bool) -> bool:
    """Whether some cell's lines would each complete a row, were its quotes plain text."""
    gaps = width - 1

    def count(line: str) -> int:
        in_sentences = 0 if separator == "\t" or spaced else line.count(f"{separator} ")
        return line.count(separator) - in_sentences

    for index, cell in enumerate(cells):
        if "\n" not in cell and "\r" not in cell:
            continue
        first, *middle, last = _LINE_END.split(cell)
        if separator == "," and width == 2 and not any(middle) and _THOUSANDS.search(cell):
            continue  # one comma in a figure is too little to go on
        if index + count(first) == gaps == count(last) + len(cells) - 1 - index and all(
            count(line) == gaps for line in middle if line.strip()
        ):
            return True
    return False
