"""Noticing two stray quotes that are valid CSV and yet join several rows into one cell."""

import re
from dataclasses import dataclass, field

from evalign.core.errors import InputError
from evalign.core.text import counted
from evalign.tables.headers import Row

_LINE_END = re.compile(r"\r\n|\r|\n")
_NUMBERED_ID = re.compile(r"([^0-9]*+)([0-9]{1,18})")
_THOUSANDS = re.compile(r"\b[0-9]{1,3}(?:,[0-9]{3})++\b")
_BRACKETS = re.compile(r"[(\[{][^()\[\]{}]*+[)\]}]")
_MOST_NAMED = 5

Span = tuple[int, int]


@dataclass
class QuoteAudit:
    """Looks at the rows that take up several lines.

    Any such row that fits the header could have been written by a program, so it is refused only
    if its lines carry the ids that the table then lacks. If its lines merely have the shape of
    rows, they are named in a note.
    """

    ragged: Span | None = None
    numbered: list[Span] = field(default_factory=list)
    shaped: list[Span] = field(default_factory=list)
    next_id: str | None = None
    """The id on the second line of the row just seen. If the next row has it, no row is lost."""

    def see(self, row: Row, lines: list[str], width: int, separator: str, spaced: bool) -> None:
        if row.cells[0] == self.next_id:
            self.numbered.pop()
        self.next_id = None
        if len(lines) == 1:
            return
        span = (row.number, row.number + len(lines) - 1)
        if len(row.cells) < width or any(row.cells[width:]):
            self.ragged = self.ragged or span
        elif width == 1:  # Nothing tells joined rows from a cell of several lines.
            self.shaped.append(span)
        elif "".join(lines).rstrip("\r\n") == separator.join(map(quote, row.cells)):
            return
        elif next_id := _continued_id(row.cells[0], lines, separator):
            self.numbered.append(span)
            self.next_id = next_id
        elif _has_shape_of_rows(row.cells, width, separator, spaced):
            self.shaped.append(span)

    def check(self, name: str) -> None:
        if span := self.ragged or next(iter(self.numbered), None):
            first, last = span
            raise InputError(
                f"{name}, line {first}: quotes join lines {first} to {last} into one row, which "
                f"{'does not fit the header' if self.ragged else 'looks like several'}. Remove "
                "the stray quotes or, if it is one row, put each of its cells in quotes."
            )

    def notes(self) -> list[str]:
        named, rest = self.shaped[:_MOST_NAMED], self.shaped[_MOST_NAMED:]
        notes = [f"Quotes join lines {first} to {last} into one row." for first, last in named]
        if rest:
            notes.append(f"Quotes join lines in {counted(len(rest), 'more place')}.")
        return notes


def quote(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


def _continued_id(first_cell: str, lines: list[str], separator: str) -> str | None:
    """If the later lines count on from the row's id, as q2 and q3 do from q1, return the next."""
    if not (numbered := _NUMBERED_ID.fullmatch(first_cell)):
        return None
    prefix, digits = numbered.groups()
    later = [line for line in lines[1:] if line.strip()]
    for number, line in enumerate(later, int(digits) + 1):
        if not line.startswith(f"{prefix}{number:0{len(digits)}}{separator}"):
            return None
        if _THOUSANDS.match(line):
            return None
    return later[0].partition(separator)[0]


def _has_shape_of_rows(cells: list[str], width: int, separator: str, spaced: bool) -> bool:
    """Tell whether each line of a cell would complete a row, were its quotes plain text."""

    def count(line: str) -> int:
        """Leave out the separators that belong to a sentence, a figure or a piece of code."""
        if separator == "\t":
            return line.count(separator)
        line = _BRACKETS.sub("", _THOUSANDS.sub("", line))
        return line.count(separator) - (0 if spaced else line.count(f"{separator} "))

    joined = [index for index, cell in enumerate(cells) if "\n" in cell or "\r" in cell]
    # Two stray quotes make one cell, and only a CSV writer doubles the quotes inside a cell.
    if len(joined) != 1 or '"' in cells[index := joined[0]]:
        return False
    first, *middle, last = _LINE_END.split(cells[index])
    return (
        index + count(first.rstrip(separator)) >= width - 1
        and count(last.rstrip(separator)) == index
        and all(count(line) == width - 1 for line in middle if line.strip())
        and not first.endswith(":")  # Such a line introduces the others.
    )
