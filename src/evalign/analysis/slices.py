"""Splitting rows by the values of a column."""

import re
from collections.abc import Iterable

from evalign.core.errors import InputError
from evalign.core.remedies import option
from evalign.stats.summaries import positions

MOST_SLICES = 200


def slices(column: str, labels: Iterable[str | None]) -> dict[str, list[int]]:
    """Return the rows that hold each label, in natural order."""
    found = positions("(empty)" if label is None else label for label in labels)
    if len(found) > MOST_SLICES:
        raise InputError(
            f"{option('by', column)}: {len(found):,} different values are past the breakdown "
            f"limit of {MOST_SLICES}. Choose a column of categories."
        )
    return {label: found[label] for label in sorted(map(str, found), key=_natural)}


def _natural(label: str) -> str:
    return re.sub(r"(?<![\d.])\d+", lambda digits: digits[0].zfill(20), label.casefold())
