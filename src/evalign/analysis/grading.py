"""An evaluator's scale, direction and threshold, as an export writes them beside its scores.

They are repeated in every row, so that they survive sorting and filtering. They are written in
words because a spreadsheet would turn "1-5" into a date.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from evalign.core.errors import InputError
from evalign.core.text import shorten
from evalign.evaluators.scales import Scale, Threshold
from evalign.tables.cell_values import read_keys

T = TypeVar("T")

GRADING_SUFFIXES = (".scale", ".direction", ".threshold")

_BOOLEAN = "true or false"
_RANGE = re.compile(r"(-?\d+(?:\.\d+)?) to (-?\d+(?:\.\d+)?)")


@dataclass(frozen=True, slots=True)
class Grading:
    """What a table says about one column of scores. None stands for what it does not say."""

    scale: tuple[float, float] | None = None
    lower_is_better: bool | None = None
    threshold: Threshold | None = None


def grading_cells(scale: Scale, threshold: Threshold) -> tuple[str, str, str]:
    """Return the cells of the columns that `GRADING_SUFFIXES` names."""
    ends = _BOOLEAN if scale.kind == "boolean" else scale_text((scale.low, scale.high))
    return ends, direction_text(not scale.higher_is_better), str(threshold)


def scale_text(scale: tuple[float, float]) -> str:
    return " to ".join(f"{end:.15g}" for end in scale)


def direction_text(lower_is_better: bool) -> str:
    return "lower is better" if lower_is_better else "higher is better"


def read_grading(table_name: str, cells: Mapping[str, Sequence[Any]], column: str) -> Grading:
    """Read what the columns beside `column` say about it."""

    def read(suffix: str, parse: Callable[[str], T]) -> T | None:
        place = f"{table_name}, column '{column}{suffix}'"
        written = cells.get(column + suffix, ())
        try:
            distinct = list(set(written))
        except TypeError:  # lists and objects, which `parse` will refuse
            distinct = list(written)
        texts = sorted(set(filter(None, read_keys(distinct))))
        try:
            found = {parse(text.casefold()): text for text in texts}
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        if len(found) > 1:
            first, second, *_ = found.values()
            raise InputError(
                f"{place} says both '{first}' and '{second}', so its rows were not scored in the "
                "same way. Score the whole table again."
            )
        return next(iter(found), None)

    return Grading(
        read(".scale", _scale), read(".direction", _direction), read(".threshold", _threshold)
    )


def _scale(text: str) -> tuple[float, float]:
    if text == _BOOLEAN:
        return 0, 1
    if (ends := _RANGE.fullmatch(text)) and float(ends[1]) < float(ends[2]):
        return float(ends[1]), float(ends[2])
    raise InputError(f"'{shorten(text, 40)}' is not a scale. Write it like '1 to 5'.")


def _direction(text: str) -> bool:
    if text not in (direction_text(True), direction_text(False)):
        raise InputError(
            f"'{shorten(text, 40)}' is not a direction. Write '{direction_text(False)}' or "
            f"'{direction_text(True)}'."
        )
    return text == direction_text(True)


def _threshold(text: str) -> Threshold:
    # Some spreadsheets save true and false as 1 and 0.
    return Threshold.parse({"1": "true", "0": "false"}.get(text, text))
