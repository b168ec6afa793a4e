"""The functions that give 0 or infinity."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from evalign.cases.distances.base import (
    MATCH,
    MISMATCH,
    NOT_TEXT,
    Distance,
    check_options,
    is_number,
    mismatch,
)
from evalign.core.errors import InputError
from evalign.core.jsontext import parse_json, to_json
from evalign.evaluators.checks import matching
from evalign.evaluators.checks.matching import check_schema, schema_problem
from evalign.evaluators.score import Score

_NOT_A_NUMBER = mismatch("It is not a number.")


class Anything(Distance):
    def __init__(self, expected: Any, options: Mapping[str, Any]) -> None:
        check_options("any", options, {})

    def evaluate(self, value: Any) -> Score:
        return MATCH


class Equals(Distance):
    def __init__(self, expected: Any, options: Mapping[str, Any]) -> None:
        check_options("eq", options, {})
        self.expected = _as_recorded(expected)

    def evaluate(self, value: Any) -> Score:
        # Python's own comparison is looser and far quicker, so it goes first.
        return (
            MATCH if value == self.expected and matching.equal(value, self.expected) else MISMATCH
        )


class ContainsValue(Distance):
    def __init__(self, expected: Any, options: Mapping[str, Any]) -> None:
        check_options("contains", options, {"ignore_case": bool})
        self.ignore_case, expected = options.get("ignore_case"), _as_recorded(expected)
        self.expected = _folded(expected) if self.ignore_case else expected

    def evaluate(self, value: Any) -> Score:
        found = matching.contains(_folded(value) if self.ignore_case else value, self.expected)
        return MATCH if found else MISMATCH


class MatchesRegex(Distance):
    def __init__(self, expected: Any, options: Mapping[str, Any]) -> None:
        check_options("regex", options, {"ignore_case": bool})
        if type(expected) not in (str, int):
            raise InputError("regex needs a pattern as text. Put it in single quotes.")
        matching.compile_pattern(str(expected))
        self.pattern = f"(?i){expected}" if options.get("ignore_case") else str(expected)

    def evaluate(self, value: Any) -> Score:
        if not isinstance(value, str):
            return NOT_TEXT
        return MATCH if matching.search(self.pattern, value) else MISMATCH


class Subset(Distance):
    def __init__(self, expected: Any, options: Mapping[str, Any]) -> None:
        check_options("subset", options, {})
        if not isinstance(expected, Mapping):
            raise InputError(
                "subset needs a mapping, such as {city: Paris}. For a list, use contains."
            )
        self.expected = _as_recorded(expected)

    def evaluate(self, value: Any) -> Score:
        return MATCH if _covers(value, self.expected) else MISMATCH


class FitsSchema(Distance):
    def __init__(self, expected: Any, options: Mapping[str, Any]) -> None:
        check_options("json_schema", options, {})
        check_schema(expected)
        self.schema = expected
        self.wants_text = isinstance(expected, Mapping) and "string" in expected.get("type", ())

    def evaluate(self, value: Any) -> Score:
        if isinstance(value, str) and not self.wants_text and value.lstrip()[:1] in ("{", "["):
            with suppress(ValueError):
                value = parse_json(value)
        problem = schema_problem(self.schema, value)
        return MATCH if problem is None else mismatch(f"At {problem}.")


class Close(Distance):
    def __init__(self, expected: Any, options: Mapping[str, Any]) -> None:
        check_options("close", options, {"abs_tol": float, "rel_tol": float})
        if not is_number(expected):
            raise InputError("close needs a number, without quotes.")
        self.expected = expected
        given = {name: value for name, value in options.items() if value is not None}
        # Widened by a hair, so that 1.1 is within 0.1 of 1 although binary fractions say otherwise.
        self.tolerances = {
            name: value * (1 + 1e-9)
            for name, value in (given or {"rel_tol": 1e-6, "abs_tol": 1e-9}).items()
        }

    def evaluate(self, value: Any) -> Score:
        if not is_number(value):
            return _NOT_A_NUMBER
        try:
            return MATCH if math.isclose(value, self.expected, **self.tolerances) else MISMATCH
        except OverflowError:
            return MATCH if value == self.expected else MISMATCH


def _as_recorded(value: Any) -> Any:
    """In a trace every key is text, so `{1: a}` has to mean `{"1": a}`."""
    if isinstance(value, dict):
        return {
            key if isinstance(key, str) else to_json(key): _as_recorded(item)
            for key, item in value.items()
        }
    return [_as_recorded(item) for item in value] if isinstance(value, list) else value


def _folded(value: Any) -> Any:
    if isinstance(value, list | tuple | Mapping):
        items = value.items() if isinstance(value, Mapping) else enumerate(value)
        folded = {_folded(key): _folded(item) for key, item in items}
        return folded if isinstance(value, Mapping) else list(folded.values())
    return value.casefold() if isinstance(value, str) else value


def _covers(actual: Any, expected: Any) -> bool:
    if isinstance(actual, Mapping) and isinstance(expected, Mapping):
        return all(key in actual and _covers(actual[key], item) for key, item in expected.items())
    if isinstance(actual, list | tuple) and isinstance(expected, list):
        return len(actual) == len(expected) and all(map(_covers, actual, expected))
    return matching.equal(actual, expected)
