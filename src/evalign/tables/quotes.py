"""Noticing two stray quotes that are valid CSV and yet join several rows into one cell."""

import re
from dataclasses import dataclass

from evalign.core.errors import InputError
from evalign.tables.headers import Row

_LINE_END = re.compile(r"\r\n|\r|\n")
_THOUSANDS = re.compile(r"[0-9],[0-9]{3}(?![0-9])")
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
            and _lines_are_rows(row.cells, separator, spaced)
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


def _lines_are_rows(cells: list[str], separator: str, spaced: bool) -> bool:
    """Whether some cell's lines would each complete a row, were its quotes plain text."""
    gaps = len(cells) - 1

    def holds(line: str, expected: int) -> bool:
        count = line.count(separator)
        if separator != "\t" and not spaced:
            count -= line.count(f"{separator} ")  # punctuation in a sentence
        if separator == "," and gaps == 1:
            count -= len(_THOUSANDS.findall(line))
        return count == expected

    for index, cell in enumerate(cells):
        if separator in cell and ("\n" in cell or "\r" in cell):
            first, *middle, last = _LINE_END.split(cell)
            if (
                holds(first, gaps - index)
                and holds(last, index)
                and all(holds(line, gaps) for line in middle if line.strip())
            ):
                return True
    return False
