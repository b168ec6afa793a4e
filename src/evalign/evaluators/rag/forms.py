"""Reply schemas that every provider accepts, and strict reading of the fields in them."""

from collections.abc import Iterator, Mapping
from typing import Any

from evalign.core.errors import MeasurementError
from evalign.core.jsontext import as_text

MAX_PROPERTIES = 100
"""The most that Azure takes in one schema."""

Schema = dict[str, Any]

TEXT: Schema = {"type": "string"}
TRUTH: Schema = {"type": "boolean"}
TEXTS: Schema = {"type": "array", "items": TEXT}
NUMBERS: Schema = {"type": "array", "items": {"type": "integer"}}


def batches(fields: Mapping[str, Schema], *, reserved: int = 0) -> Iterator[dict[str, Schema]]:
    """Divide the fields among as few replies as the property limit allows."""
    batch: dict[str, Schema] = {}
    used = reserved
    for key, schema in fields.items():
        size = 1 + len(schema.get("properties", ()))
        if used + size > MAX_PROPERTIES:
            yield batch
            batch, used = {}, reserved
        batch[key] = schema
        used += size
    if batch:
        yield batch


def read_texts(value: object, key: str) -> list[str]:
    """Drop blank and repeated items; the letter case does not tell two apart."""
    if not isinstance(value, list) or not all(type(item) in (str, int, float) for item in value):
        raise MeasurementError("unreadable", f"The judge gave no list of texts for '{key}'.")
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
