"""Matching a node's name, which is a regular expression, against steps' names."""

import re
from collections.abc import Callable
from functools import lru_cache, partial

from evalign.evaluators.checks.matching import compile_pattern, search

_PLAIN = re.compile(r"[\w /:-]*")


@lru_cache(4096)
def name_test(pattern: str) -> Callable[[str], bool]:
    """Raise InputError for a bad pattern. The test raises MeasurementError if it runs away."""
    if _PLAIN.fullmatch(pattern):
        return lambda name: pattern in name
    compile_pattern(pattern)
    return lru_cache(256)(partial(search, pattern))
