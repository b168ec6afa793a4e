"""What the requests of the RAG metrics share: reply schemas, strict reading, and batching."""

import asyncio
from collections.abc import Awaitable, Iterable, Iterator, Sequence
from typing import Any

from evalign.core.errors import MeasurementError
from evalign.core.jsontext import as_text
from evalign.evaluators.base import T

MAX_PROPERTIES = 100
"""The most that Azure takes in one schema."""

Schema = dict[str, Any]

TEXT: Schema = {"type": "string"}
TRUTH: Schema = {"type": "boolean"}
TEXTS: Schema = {"type": "array", "items": TEXT}
NUMBERS: Schema = {"type": "array", "items": {"type": "integer"}}


def batches(prefix: str, texts: Sequence[str], verdict: Schema) -> Iterator[dict[str, str]]:
    """Give each text a key, and divide them among as few replies as the property limit allows."""
    keyed = [(f"{prefix}{number}", text) for number, text in enumerate(texts, 1)]
    size = MAX_PROPERTIES // (1 + len(verdict.get("properties", ())))
    return (dict(keyed[start : start + size]) for start in range(0, len(keyed), size))


def read_texts(value: object, key: str) -> list[str]:
    """Drop blank and repeated items; the letter case does not tell two apart."""
    if not isinstance(value, list) or not all(type(item) in (str, int, float) for item in value):
        raise MeasurementError("unreadable", f"The judge gave no list of texts for '{key}'.")
    if "..." in value:
        raise MeasurementError("unreadable", f"For '{key}' the judge copied the prompt's example.")
    distinct: dict[str, str] = {}
    for item in value:
        if text := " ".join(str(item).split()):
            distinct.setdefault(text.casefold(), text)
    return list(distinct.values())


def read_numbers(value: object, key: str, most: int) -> list[int]:
    """Read passage numbers, written as 2 or as p2."""
    if not isinstance(value, list):
        raise MeasurementError("unreadable", f"The judge gave no list of passages for '{key}'.")
    numbers = [as_text(item).removeprefix("p") for item in value]
    if not set(numbers) <= {str(number) for number in range(1, most + 1)}:
        raise MeasurementError("out_of_range", f"For '{key}' the judge named no real passage.")
    return sorted(set(map(int, numbers)))


def read_fields(value: object, key: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise MeasurementError("unreadable", f"The judge gave no verdict for '{key}'.")
    return value


async def together(work: Iterable[Awaitable[T]]) -> list[T]:
    """Let all finish before a failure is raised, so that no paid call goes unrecorded."""
    pending = list(work)
    if len(pending) == 1:
        return [await pending[0]]
    results = await asyncio.gather(*pending, return_exceptions=True)
    failures = [result for result in results if isinstance(result, BaseException)]
    if failures:
        raise min(failures, key=lambda failure: isinstance(failure, MeasurementError))
    return [result for result in results if not isinstance(result, BaseException)]
