from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from evalign.core.jsontext import as_text, parse_json
from evalign.core.text import shorten
from evalign.evaluators.checks import IGNORE_CASE, code_check, comparable, expectation
from evalign.evaluators.matching import equal
from evalign.evaluators.params import read_plain


def check(output: Any, expected: Any, params: Mapping[str, Any]) -> tuple[bool, str]:
    texts = [comparable(v, ignore_case=params["ignore_case"]).strip() for v in (output, expected)]
    same = texts[0] == texts[1]
    # Two texts are compared as typed. Beside a number or an object, text may spell that value.
    if not same and not (isinstance(output, str) and isinstance(expected, str)):
        with suppress(ValueError):
            same = equal(*map(parse_json, texts))
    return (
        same,
        f"The output {'equals' if same else 'differs from'} '{shorten(as_text(expected))}'.",
    )


DEFINITION = code_check(
    name="exact_match",
    description="Whether the output equals the expected text, apart from spaces around it.",
    params=(expectation("text", "The expected output.", read_plain), IGNORE_CASE),
    check=check,
)
