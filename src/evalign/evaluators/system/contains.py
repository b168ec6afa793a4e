from collections.abc import Mapping
from typing import Any

from evalign.core.jsontext import as_text
from evalign.core.text import shorten
from evalign.evaluators.checks import IGNORE_CASE, code_check, comparable, expectation
from evalign.evaluators.matching import contains
from evalign.evaluators.params import read_plain


def check(output: Any, expected: Any, params: Mapping[str, Any]) -> tuple[bool, str]:
    ignore_case = params["ignore_case"]
    text = comparable(output, ignore_case=ignore_case)
    parts = expected if isinstance(expected, list) and expected else [expected]
    for part in parts:
        if not contains(text, comparable(part, ignore_case=ignore_case).strip()):
            return False, f"The output lacks '{shorten(as_text(part))}'."
    return True, f"The output contains '{shorten(as_text(expected))}'."


DEFINITION = code_check(
    name="contains",
    description="Whether the output contains the expected text, or each text of a list.",
    params=(expectation("text", "The text to find, or a list of them.", read_plain), IGNORE_CASE),
    check=check,
)
