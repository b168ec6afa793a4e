from collections.abc import Mapping
from typing import Any

from evalign.core.errors import InputError
from evalign.core.jsontext import as_text
from evalign.core.text import shorten
from evalign.evaluators.checks import code_check, comparable, expectation
from evalign.evaluators.matching import compile_pattern, search


def read_pattern(value: Any) -> str:
    if isinstance(value, list | dict):
        raise InputError("put the pattern in single quotes, or YAML reads its brackets.")
    compile_pattern(as_text(value))
    return as_text(value)


def check(output: Any, expected: Any, params: Mapping[str, Any]) -> tuple[bool, str]:
    pattern = comparable(expected, ignore_case=False)
    found = search(pattern, comparable(output, ignore_case=False))
    return found, f"The output has {'a' if found else 'no'} match for '{shorten(pattern)}'."


DEFINITION = code_check(
    name="regex",
    description="Whether a regular expression is found in the output.",
    params=(expectation("pattern", "The regular expression.", read_pattern),),
    check=check,
)
