"""Plain matching, shared by the code checks and the distances of test cases."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from evalign.core.errors import InputError, MeasurementError
from evalign.core.jsontext import as_text
from evalign.core.text import shorten

if TYPE_CHECKING:
    import regex

REGEX_SECONDS = 1.0
MAX_PATTERN_SIZE = 200_000

_PATTERN_PART = re.compile(
    r"\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]|\{\s*(\d{1,30})[\s\d,]*+\}|\S", re.DOTALL
)


@lru_cache(maxsize=1024)
def compile_pattern(pattern: str) -> "regex.Pattern[str]":
    """Raise InputError for a pattern that is no regular expression."""
    import regex

    if _unrolled_size(pattern) > MAX_PATTERN_SIZE:
        raise InputError(
            f"'{shorten(pattern)}' is past the pattern size limit of {MAX_PATTERN_SIZE:,} parts, "
            "with its repeats written out. Use smaller counts, or + in their place."
        )
    try:
        return regex.compile(pattern)
    except (regex.error, ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"'{shorten(pattern)}' is no regular expression: {error}.") from None


def _unrolled_size(pattern: str) -> int:
    """Compiling writes out each {n}, in memory that no timeout limits."""
    open_groups, last = [0], 0
    for part in _PATTERN_PART.finditer(pattern):
        if part[1]:
            copies = max(int(part[1]), 1)
            open_groups[-1] += last * (copies - 1)
            last *= copies
        elif part[0] == "(":
            open_groups.append(0)
        else:
            last = open_groups.pop() if part[0] == ")" and len(open_groups) > 1 else 1
            open_groups[-1] += last
    return sum(open_groups)


def search(pattern: str, text: str) -> bool:
    """Tell whether the pattern occurs in the text. Running out of time is a MeasurementError."""
    try:
        return compile_pattern(pattern).search(text, timeout=REGEX_SECONDS) is not None
    except TimeoutError:
        raise MeasurementError(
            "timeout",
            f"The regular expression '{shorten(pattern)}' passed the time limit of "
            f"{REGEX_SECONDS:g} s. Simplify it; nested repeats are the usual cause.",
        ) from None


def equal(actual: Any, expected: Any) -> bool:
    """Compare JSON values: true is not 1, 1 is 1.0, and the order of keys does not count."""
    if isinstance(actual, Mapping) and isinstance(expected, Mapping):
        return actual.keys() == expected.keys() and all(
            equal(value, expected[key]) for key, value in actual.items()
        )
    if isinstance(actual, list | tuple) and isinstance(expected, list | tuple):
        return len(actual) == len(expected) and all(map(equal, actual, expected))
    return isinstance(actual, bool) == isinstance(expected, bool) and bool(actual == expected)


def contains(actual: Any, expected: Any) -> bool:
    """Find a part of a text, an item of a list or a key of a mapping."""
    if isinstance(actual, str):
        return expected is not None and as_text(expected) in actual
    if isinstance(actual, list | tuple | Mapping):
        return any(equal(item, expected) for item in actual)
    return False
