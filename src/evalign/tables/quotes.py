"""Noticing two stray quotes that are valid CSV and yet join several rows into one cell."""

import re
from dataclasses import dataclass, field
from typing import Literal

from evalign.core.errors import InputError
from evalign.core.text import counted
from evalign.tables.headers import Row

_LINE_END = re.compile(r"\r\n|\r|\n")
_DIGITS = re.compile(r"[0-9]+")
_THOUSANDS = re.compile(r"\b[0-9]{1,3},[0-9]{3}\b")
# With this many sound cells of several lines for each doubtful one, a program wrote the file.
_SOUND_PER_SUSPECT = 20
_MOST_NAMED = 5

_Likeness = Literal["likely", "possible"] | None


@dataclass
class QuoteAudit:
    """Refuses lines that are likely to be several rows, and names those that may be."""

    sound: int = 0
    suspects: int = 0
    span: tuple[int, int] | None = None
    is_ragged: bool = False
    doubts: int = 0
    named: list[tuple[int, int]] = field(default_factory=list)

    def see(self, row: Row, lines: list[str], width: int, separator: str, spaced: bool) -> None:
        ragged = len(row.cells) < width or any(row.cells[width:])
        span = (row.number, row.number + len(lines) - 1)
        if ragged:
            likeness: _Likeness = "likely"
        elif width == 1:  # nothing tells joined rows from a cell of several lines
            likeness = "possible"
        else:
            likeness = _likeness_to_rows(row.cells, width, separator, spaced)
            if likeness and "".join(lines).rstrip("\r\n") == separator.join(map(quote, row.cells)):
                likeness = None
        if likeness:
            self.doubts += 1
            if len(self.named) < _MOST_NAMED:
                self.named.append(span)
        if likeness != "likely":
            self.sound += 1
            return
        self.suspects += 1
        if not self.span or (ragged and not self.is_ragged):
            self.span = span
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
        notes = [f"Quotes join lines {first} to {last} into one row." for first, last in self.named]
        if more := self.doubts - len(self.named):
            notes.append(f"Quotes join lines in {counted(more, 'more place')}.")
        return notes


def quote(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


def _likeness_to_rows(cells: list[str], width: int, separator: str, spaced: bool) -> _Likeness:
    """How much some cell's lines would look like rows, were its quotes plain text."""
    gaps = width - 1

    def count(line: str) -> int:
        in_sentences = 0 if separator == "\t" or spaced else line.count(f"{separator} ")
        return line.count(separator) - in_sentences

    found: _Likeness = None
    for index, cell in enumerate(cells):
        if "\n" not in cell and "\r" not in cell:
            continue
        first, *middle, last = _LINE_END.split(cell)
        # Of two joined rows, the second has its earlier cells before the closing quote.
        if not any(map(count, (*middle, last) if index else (first, *middle))):
            continue
        found = "possible"
        if count(last) + len(cells) - 1 - index != gaps:
            continue
        # One comma in a figure is too little to go on.
        is_figure = separator == "," and bool(_THOUSANDS.match(last))
        if index and not is_figure and _are_numbered_alike(cells[0], last.partition(separator)[0]):
            return "likely"
        if separator == "," and width == 2 and not any(middle) and _THOUSANDS.search(cell):
            continue
        if index + count(first) == gaps and all(
            count(line) == gaps for line in middle if line.strip()
        ):
            return "likely"
    return found


def _are_numbered_alike(one: str, other: str) -> bool:
    """Whether two cells differ only in their digits, as the ids q1 and q2 do."""
    return one != other and _DIGITS.sub("0", one) == _DIGITS.sub("0", other)
