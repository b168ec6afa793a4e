"""An evaluator's scale, direction and threshold, as an export writes them beside its scores.

They are repeated in every row, so that they survive sorting and filtering. They are written in
words because a spreadsheet would turn "1-5" into a date.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import isfinite
from typing import Any, TypeVar

from evalign.core.errors import InputError
from evalign.core.jsontext import from_json, to_json
from evalign.core.text import shorten
from evalign.evaluators.scales import Scale, Threshold
from evalign.evaluators.score import DIRECTION, SCALE, THRESHOLD
from evalign.tables.cell_values import read_keys

T = TypeVar("T")


_BOOLEAN = "true or false"
_LABELS = "one of "
_ANY_LABEL = "any label"
_END = r"(-?(?:inf|\d+(?:\.\d+)?(?:e[+-]\d+)?))"
_RANGE = re.compile(f"{_END} to {_END}")


@dataclass(frozen=True, slots=True)
class Grading:
    """What a table says about one column of scores. None stands for what it does not say."""

    scale: tuple[float, float] | None = None
    lower_is_better: bool | None = None
    threshold: Threshold | None = None
    labels: tuple[str, ...] = ()
    """The labels that the evaluator chooses from, if it gives labels."""
    is_any_label: bool = False
    """Whether it gives labels without a fixed choice."""

    @property
    def holds_labels(self) -> bool:
        return bool(self.labels or self.is_any_label or (self.threshold and self.threshold.labels))


def grading_cells(scale: Scale, threshold: Threshold) -> tuple[str | None, ...]:
    """Return the cells of the columns that `GRADING_SUFFIXES` names."""
    rule, higher = str(threshold) if scale.has_pass_rule else None, scale.higher_is_better
    if scale.kind == "label":
        return _LABELS + to_json(scale.labels) if scale.labels else _ANY_LABEL, None, rule
    ends = _BOOLEAN if scale.kind == "boolean" else scale_text((scale.low, scale.high))
    is_known = isfinite(scale.low) or isfinite(scale.high)
    return ends if is_known else None, None if higher is None else direction_text(not higher), rule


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
            found = {parse(text): text for text in texts}
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        if len(found) > 1:
            first, second, *_ = found.values()
            raise InputError(
                f"{place} says both '{first}' and '{second}', so its rows were not scored in the "
                "same way. Score the whole table again."
            )
        return next(iter(found), None)

    return replace(
        read(SCALE, _scale) or Grading(),
        lower_is_better=read(DIRECTION, _direction),
        threshold=read(THRESHOLD, _threshold),
    )


def _scale(text: str) -> Grading:
    if text.casefold() == _BOOLEAN:
        return Grading((0, 1))
    if text.casefold() == _ANY_LABEL:
        return Grading(is_any_label=True)
    if (ends := _RANGE.fullmatch(text.casefold())) and float(ends[1]) < float(ends[2]):
        return Grading((float(ends[1]), float(ends[2])))
    if text.startswith(f"{_LABELS}["):
        with suppress(ValueError):
            return Grading(labels=tuple(sorted(map(str, from_json(text.removeprefix(_LABELS))))))
    raise InputError(f"'{shorten(text, 40)}' is not a scale. Write it like '1 to 5'.")


def _direction(text: str) -> bool:
    if text.casefold() not in (direction_text(True), direction_text(False)):
        raise InputError(
            f"'{shorten(text, 40)}' is not a direction. Write '{direction_text(False)}' or "
            f"'{direction_text(True)}'."
        )
    return text.casefold() == direction_text(True)


def _threshold(text: str) -> Threshold:
    # Some spreadsheets save true and false as 1 and 0.
    rule = Threshold.parse({"1": "true", "0": "false"}.get(text, text))
    return replace(rule, labels=tuple(sorted(rule.labels)))
