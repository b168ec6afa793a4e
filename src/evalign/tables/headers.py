"""Telling the header of a grid from the titles above it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from evalign.tables.columns import count_familiar

SAMPLE_ROWS = 60
_MOST_TITLE_ROWS = 20
_NAME = re.compile(r"[^\W\d][^\n]{0,59}(?<![.!?])|[#%]|")


class Row(NamedTuple):
    """A row that is not blank, with the number of the line or sheet row on which it starts."""

    number: int
    cells: list[str]


class Header(NamedTuple):
    position: int
    doubtful: bool = False


def find_header(sample: Sequence[Row]) -> Header:
    """Return the first row, unless there is evidence that a later one names the columns."""
    for position in range(1, min(len(sample), _MOST_TITLE_ROWS + 1)):
        if _has_familiar_names(sample, position):
            return Header(position)
        if _widens_the_table(sample, position):
            if _follows_gap(sample, position):
                return Header(position)
            if all(filled(row) == 1 for row in sample[:position]):
                return Header(position, doubtful=len(" ".join(sample[0].cells).split()) < 3)
    return Header(0)


def filled(row: Row) -> int:
    return sum(1 for cell in row.cells if cell.strip())


def _has_familiar_names(sample: Sequence[Row], position: int) -> bool:
    above, row, below = sample[:position], sample[position], sample[position + 1 :]
    familiar = count_familiar(row.cells)
    familiar_above = max(count_familiar(title.cells) for title in above)
    if familiar <= familiar_above or (familiar_above and position > 1):
        return False
    if 2 * sum(len(other.cells) >= filled(row) for other in below) < len(below):
        return False
    widest = max(map(filled, above))
    if filled(row) > widest:
        is_set_off = widest == 1 or _follows_gap(sample, position)
        return familiar > 1 or (is_set_off and _reads_as_names(row) and not _spans(above[0], row))
    return filled(row) == widest and familiar > 1 and _follows_gap(sample, position)


def _widens_the_table(sample: Sequence[Row], position: int) -> bool:
    above, row, below = sample[:position], sample[position], sample[position + 1 :]
    widest = max(map(filled, above))
    return (
        filled(row) > widest
        and _reads_as_names(row)
        and not any(count_familiar(title.cells) or _spans(title, row) for title in above)
        and all(len(other.cells) == len(row.cells) for other in below)
        and 2 * sum(filled(other) > widest for other in below) > len(below)
    )


def _reads_as_names(row: Row) -> bool:
    """A cell that starts with a space is the rest of a sentence, cut at its comma."""
    return all(_NAME.fullmatch(cell.rstrip()) for cell in row.cells)


def _spans(title: Row, row: Row) -> bool:
    """Whether a supposed title is itself a header that leaves an index column unnamed."""
    return (
        len(title.cells) == len(row.cells)
        and not title.cells[0].strip()
        and filled(title) == len(title.cells) - 1
    )


def _follows_gap(sample: Sequence[Row], position: int) -> bool:
    """Whether a blank row sets this row off from those above, and not from those below."""
    before, row, *after = sample[position - 1 : position + 2]
    is_joined = not after or after[0].number == row.number + 1
    line_breaks = sum(cell.count("\n") for cell in before.cells)
    return is_joined and row.number > before.number + line_breaks + 1
