"""Marks the words in which two texts differ."""

import re
from difflib import SequenceMatcher

Piece = tuple[str, bool]
"""Some text, and whether it is marked."""

_TOKEN = re.compile(r"\w+|\s+|.")
_LEAST_LIKENESS = 0.35


def mark_differences(expected: str, actual: str) -> tuple[list[Piece], list[Piece]]:
    """Split both texts into pieces. Unrelated texts stay unmarked: all marks would say nothing."""
    left, right = _TOKEN.findall(expected), _TOKEN.findall(actual)
    matcher = SequenceMatcher(str.isspace, left, right, autojunk=False)
    if expected == actual or matcher.ratio() < _LEAST_LIKENESS:
        return [(expected, False)], [(actual, False)]
    changes = matcher.get_opcodes()
    return (
        [("".join(left[a:b]), tag != "equal") for tag, a, b, _, _ in changes if a < b],
        [("".join(right[a:b]), tag != "equal") for tag, _, _, a, b in changes if a < b],
    )
