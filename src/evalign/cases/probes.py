"""A condition that is ready to measure: its key, function, aggregation and limit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from evalign.alignment.slots import tolerance
from evalign.cases.distances.base import NOT_TEXT, Distance, Measure, Measured, Noted, Unknown
from evalign.cases.keys import MISSING, KeyPath, look_up
from evalign.cases.results import ConditionResult
from evalign.cases.schema import Aggregation, Condition
from evalign.traces.steps import Step

_NO_ITEMS = Noted(math.inf, "An aggregation needs a list with items in it.")


class Combined(Noted):
    """The distance of a list, with those of its items."""

    __slots__ = ("parts",)
    parts: list[Measured]


@dataclass(frozen=True, slots=True, eq=False)
class Probe:
    condition: Condition
    func: str
    path: KeyPath
    distance: Distance
    measure_values: Measure
    position: int
    comp_id: int

    @property
    def source(self) -> tuple[str, KeyPath, bool]:
        """Probes with the same source read the same values."""
        # A duration that was not recorded is missing. So is an error that did not occur, when
        # the question is whether there is one.
        of = self.condition.of
        return of, self.path, of == "duration" or (of == "error" and self.func == "any")

    def read(self, steps: Sequence[Step], indexes: list[int]) -> dict[int, Any]:
        """Return the value in each of these steps that has the key."""
        of, path, none_is_missing = self.source
        return {
            index: value
            for index in indexes
            if (value := look_up(getattr(steps[index], of), path)) is not MISSING
            and not (none_is_missing and value is None)
        }

    def plain_mismatch(self, value: Any) -> Noted | None:
        """Find what rules a value out without measuring it."""
        aggregation, text_only = self.condition.aggregation, self.distance.text_only
        if aggregation is None:
            return NOT_TEXT if text_only and not isinstance(value, str) else None
        if not isinstance(value, list | tuple) or not value:
            return _NO_ITEMS
        enough = any if aggregation == "min" else all
        if text_only and not enough(isinstance(item, str) for item in value):
            return Noted(math.inf, "An item is not text.")
        return None

    async def measure(self, values: list[Any]) -> list[Measured]:
        """Measure values in which `plain_mismatch` found nothing."""
        aggregation = self.condition.aggregation
        if aggregation is None:
            return await self.measure_values(values)

        def fits(item: Any) -> bool:
            return isinstance(item, str) or not self.distance.text_only

        items = [item for value in values for item in value]
        measured = iter(await self.measure_values(list(filter(fits, items))))
        parts = (next(measured) if fits(item) else NOT_TEXT for item in items)
        return [_combine(list(islice(parts, len(value))), aggregation) for value in values]

    def least_cost(self, measured: Measured) -> float:
        """What it adds to the pair's cost, at least; infinity for a mismatch."""
        low = measured.low if isinstance(measured, Unknown) else measured
        return math.inf if exceeds(low, self.condition.max_distance) else low

    def result(self, actual: Any, measured: Measured | None) -> ConditionResult:
        condition = self.condition
        agg_meta = None
        if isinstance(measured, Combined):
            agg_meta = {"distances": list(map(_number, measured.parts)), "values": list(actual)}
        return ConditionResult(
            func=self.func,
            of=condition.of,
            key=condition.key,
            actual=actual,
            expected=condition.value,
            distance=_number(measured),
            kwargs=condition.kwargs,
            aggregation=condition.aggregation,
            agg_meta=agg_meta,
            per_node_comp_id=self.position,
            comp_id=self.comp_id,
            max_distance=condition.max_distance,
            reason=getattr(measured, "reason", ""),
        )


def exceeds(distance: float, limit: float | None) -> bool:
    return limit is not None and distance > limit + tolerance(limit)


def _number(measured: Measured | None) -> float | None:
    return None if measured is None or isinstance(measured, Unknown) else float(measured)


def _combine(parts: list[Measured], aggregation: Aggregation) -> Measured:
    """An item that could not be measured matters only if its value could change the result."""
    low = _aggregate([p.low if isinstance(p, Unknown) else p for p in parts], aggregation)
    high = _aggregate([math.inf if isinstance(p, Unknown) else p for p in parts], aggregation)
    if low != high:
        return Unknown(next(part.reason for part in parts if isinstance(part, Unknown)), low)
    reason = next((getattr(part, "reason", "") for part in parts if part == low), "")
    combined = Combined(low, reason)
    combined.parts = parts
    return combined


def _aggregate(distances: list[float], aggregation: Aggregation) -> float:
    if aggregation == "min":
        return min(distances)
    if aggregation == "max" or math.inf in distances:
        return max(distances)
    return math.fsum(distances) / (len(distances) if aggregation == "avg" else 1)
