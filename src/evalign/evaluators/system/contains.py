from collections.abc import Iterator, Mapping
from typing import Any

from evalign.core.jsontext import as_text
from evalign.core.text import shorten
from evalign.evaluators.checks import IGNORE_CASE, code_check, comparable, expectation
from evalign.evaluators.matching import contains
from evalign.evaluators.params import read_texts


def _texts_in(value: Any) -> Iterator[Any]:
    """Look inside lists and objects too, because their JSON escapes quotes and line breaks."""
    yield value
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)


def check(output: Any, expected: Any, params: Mapping[str, Any]) -> tuple[bool, str]:
    ignore_case = params["ignore_case"]
    texts = [comparable(text, ignore_case=ignore_case) for text in _texts_in(output)]
    for part in expected if isinstance(expected, list) else [expected]:
        wanted = comparable(part, ignore_case=ignore_case).strip()
        if not any(contains(text, wanted) for text in texts):
            return False, f"The output lacks '{shorten(as_text(part))}'."
    return True, f"The output contains '{shorten(as_text(expected))}'."


DEFINITION = code_check(
    name="contains",
    description="Whether the output contains the expected text, or each text of a list.",
    params=(expectation("text", "The text to find, or a list of them.", read_texts), IGNORE_CASE),
    check=check,
)
