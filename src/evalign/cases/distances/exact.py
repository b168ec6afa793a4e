"""The functions that give 0 or infinity."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from evalign.cases.distances.base import NOT_TEXT, Distance, Noted, check_options, free, is_number
from evalign.core.errors import InputError
from evalign.core.jsontext import parse_json, to_json
from evalign.evaluators.checks import matching
from evalign.evaluators.checks.json_schemas import check_schema, schema_problem

_NOT_A_NUMBER = Noted(math.inf, "It is not a number.")


def _test(holds: Callable[[Any], bool]) -> Distance:
    return free(lambda value: 0.0 if holds(value) else math.inf)


def _as_recorded(value: Any) -> Any:
    """In a trace every key is text, so `{1: a}` has to mean `{"1": a}`."""
    if isinstance(value, dict):
        return {
            key if isinstance(key, str) else to_json(key): _as_recorded(item)
            for key, item in value.items()
        }
    return [_as_recorded(item) for item in value] if isinstance(value, list) else value


def anything(expected: Any, options: Mapping[str, Any]) -> Distance:
    check_options("any", options, {})
    return free(lambda value: 0.0)


def equals(expected: Any, options: Mapping[str, Any]) -> Distance:
    check_options("eq", options, {})
    expected = _as_recorded(expected)
    # Python's own comparison is looser and far quicker, so it goes first.
    return free(
        lambda value: 0.0 if value == expected and matching.equal(value, expected) else math.inf
    )


def contains(expected: Any, options: Mapping[str, Any]) -> Distance:
    check_options("contains", options, {"ignore_case": bool})
    expected = _as_recorded(expected)
    if options.get("ignore_case"):
        return _test(lambda value: matching.contains(_folded(value), _folded(expected)))
    return _test(lambda value: matching.contains(value, expected))


def _folded(value: Any) -> Any:
    if isinstance(value, list | tuple | Mapping):
        items = value.items() if isinstance(value, Mapping) else enumerate(value)
        folded = {_folded(key): _folded(item) for key, item in items}
        return folded if isinstance(value, Mapping) else list(folded.values())
    return value.casefold() if isinstance(value, str) else value


def regex(expected: Any, options: Mapping[str, Any]) -> Distance:
    check_options("regex", options, {"ignore_case": bool})
    if type(expected) not in (str, int):
        raise InputError("regex needs a pattern as text. Put it in single quotes.")
    matching.compile_pattern(str(expected))
    pattern = f"(?i){expected}" if options.get("ignore_case") else str(expected)

    def measure(value: Any) -> float:
        if not isinstance(value, str):
            return NOT_TEXT
        return 0.0 if matching.search(pattern, value) else math.inf

    return free(measure)


def subset(expected: Any, options: Mapping[str, Any]) -> Distance:
    check_options("subset", options, {})
    if not isinstance(expected, Mapping):
        raise InputError("subset needs a mapping, such as {city: Paris}. For a list, use contains.")
    expected = _as_recorded(expected)
    return _test(lambda value: _covers(value, expected))


def _covers(actual: Any, expected: Any) -> bool:
    if isinstance(actual, Mapping) and isinstance(expected, Mapping):
        return all(key in actual and _covers(actual[key], item) for key, item in expected.items())
    if isinstance(actual, list | tuple) and isinstance(expected, list):
        return len(actual) == len(expected) and all(map(_covers, actual, expected))
    return matching.equal(actual, expected)


def json_schema(expected: Any, options: Mapping[str, Any]) -> Distance:
    check_options("json_schema", options, {})
    check_schema(expected)
    wants_text = isinstance(expected, Mapping) and "string" in expected.get("type", ())

    def measure(value: Any) -> float:
        if isinstance(value, str) and not wants_text and value.lstrip()[:1] in ("{", "["):
            with suppress(ValueError):
                value = parse_json(value)
        problem = schema_problem(expected, value)
        return 0.0 if problem is None else Noted(math.inf, f"At {problem}.")

    return free(measure)


def close(expected: Any, options: Mapping[str, Any]) -> Distance:
    check_options("close", options, {"abs_tol": float, "rel_tol": float})
    if not is_number(expected):
        raise InputError("close needs a number, without quotes.")
    given = {name: value for name, value in options.items() if value is not None}
    # Widened by a hair, so that 1.1 is within 0.1 of 1 although binary fractions say otherwise.
    tolerances = {
        name: value * (1 + 1e-9)
        for name, value in (given or {"rel_tol": 1e-6, "abs_tol": 1e-9}).items()
    }

    def measure(value: Any) -> float:
        if not is_number(value):
            return _NOT_A_NUMBER
        try:
            return 0.0 if math.isclose(value, expected, **tolerances) else math.inf
        except OverflowError:
            return 0.0 if value == expected else math.inf

    return free(measure)
