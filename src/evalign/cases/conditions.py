"""A condition that is ready to measure: its key, function, aggregation and limit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from evalign.alignment.problem import tolerance
from evalign.cases.distances.base import NOT_TEXT, Distance, at_distance, mismatch
from evalign.cases.keys import MISSING, KeyPath, look_up
from evalign.cases.results import ConditionResult
from evalign.cases.schema import Aggregation, Condition
from evalign.evaluators.score import Score
from evalign.traces.steps import Step

_NO_ITEMS = mismatch("An aggregation needs a list with items in it.")


@dataclass(frozen=True, slots=True, eq=False)
class BoundCondition:
    """A condition of a case, with the function that it names and its place in the case."""

    condition: Condition
    func: str
    path: KeyPath
    distance: Distance
    position: int
    comp_id: int

    @property
    def source(self) -> tuple[str, KeyPath, bool]:
        """Conditions with the same source read the same values."""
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

    def plain_mismatch(self, value: Any) -> Score | None:
        """Find what rules a value out without measuring it."""
        aggregation, text_only = self.condition.aggregation, self.distance.text_only
        if aggregation is None:
            return NOT_TEXT if text_only and not isinstance(value, str) else None
        if not isinstance(value, list | tuple) or not value:
            return _NO_ITEMS
        enough = any if aggregation == "min" else all
        if text_only and not enough(isinstance(item, str) for item in value):
            return mismatch("An item is not text.")
        return None

    async def measure(self, values: list[Any]) -> list[Score]:
        """Measure values in which `plain_mismatch` found nothing."""
        aggregation = self.condition.aggregation
        if aggregation is None:
            return await self.distance.evaluate_many(values)

        def fits(item: Any) -> bool:
            return isinstance(item, str) or not self.distance.text_only

        items = [item for value in values for item in value]
        measured = iter(await self.distance.evaluate_many(list(filter(fits, items))))
        parts = (next(measured) if fits(item) else NOT_TEXT for item in items)
        return [
            _combine(list(islice(parts, len(value))), aggregation, self.distance.floor)
            for value in values
        ]

    def least_cost(self, score: Score) -> float:
        """What it adds to the pair's cost, at least; infinity for a mismatch."""
        low = score.value
        if low is None:
            low = score.details["at_least"] if score.details else self.distance.floor
        return math.inf if exceeds(low, self.condition.max_distance) else low

    def result(self, actual: Any, score: Score | None) -> ConditionResult:
        condition = self.condition
        agg_meta = None
        if score and score.details and "distances" in score.details:
            agg_meta = {"distances": score.details["distances"], "values": list(actual)}
        return ConditionResult(
            func=self.func,
            of=condition.of,
            key=condition.key,
            actual=actual,
            expected=condition.value,
            distance=score.value if score else None,
            kwargs=condition.kwargs,
            aggregation=condition.aggregation,
            agg_meta=agg_meta,
            per_node_comp_id=self.position,
            comp_id=self.comp_id,
            max_distance=condition.max_distance,
            reason=score.reason if score else "",
        )


def exceeds(distance: float, limit: float | None) -> bool:
    return limit is not None and distance > limit + tolerance(limit)


def _combine(parts: list[Score], aggregation: Aggregation, floor: float) -> Score:
    """An item that could not be measured matters only if its value could change the result."""
    distances = [part.value for part in parts]
    low = _aggregate([floor if each is None else each for each in distances], aggregation)
    high = _aggregate([math.inf if each is None else each for each in distances], aggregation)
    if low != high:
        failure = next(part for part in parts if part.value is None)
        return replace(failure, details={"at_least": low})
    combined = at_distance(low, next((part.reason for part in parts if part.value == low), ""))
    combined.details = {"distances": distances}
    return combined


def _aggregate(distances: list[float], aggregation: Aggregation) -> float:
    if aggregation == "min":
        return min(distances)
    if aggregation == "max" or math.inf in distances:
        return max(distances)
    return math.fsum(distances) / (len(distances) if aggregation == "avg" else 1)
