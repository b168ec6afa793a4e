"""What is known so far about the steps that one node could match."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from evalign.cases.distances.base import Measured, Price, Unknown
from evalign.cases.hiding import HIDDEN_KEY, depends_on_hidden, may_hide_key
from evalign.cases.names import name_test
from evalign.cases.probes import Probe
from evalign.cases.results import Match
from evalign.cases.schema import TestNode
from evalign.traces.secrets import HIDDEN
from evalign.traces.steps import Step

_HIDDEN_VALUE = (
    "It holds a credential that was hidden when the trace was recorded. "
    "Test the agent itself, or check another key."
)


class StepIndex:
    """Looks up each name and key once, however many nodes use it."""

    def __init__(self, steps: Sequence[Step], shown: Sequence[Step], *, has_gaps: bool) -> None:
        self.steps, self.shown, self.has_gaps = steps, shown, has_gaps
        self.by_name: dict[str, list[int]] = {}
        for index, step in enumerate(steps):
            self.by_name.setdefault(step.name, []).append(index)
        self._named: dict[str, list[int]] = {}
        self._values: dict[tuple[str, object], dict[int, Any]] = {}

    def named(self, pattern: str) -> list[int]:
        if pattern not in self._named:
            names = filter(name_test(pattern), self.by_name)
            self._named[pattern] = sorted([index for name in names for index in self.by_name[name]])
        return self._named[pattern]

    def values(self, pattern: str, probe: Probe) -> dict[int, Any]:
        key = pattern, probe.source
        if key not in self._values:
            values = self._values[key] = probe.read(self.steps, self.named(pattern))
            for step in self.named(pattern) if self.has_gaps else ():
                whole = getattr(self.steps[step], probe.condition.of)
                if step not in values and may_hide_key(whole, probe.path):
                    values[step] = HIDDEN_KEY
        return self._values[key]


class Candidates:
    def __init__(
        self, node: TestNode, position: int, probes: list[Probe], index: StepIndex
    ) -> None:
        self.node, self.position, self.probes, self.steps = node, position, probes, index.shown
        self._index = index
        self.named = index.named(node.name)
        self.values = {probe: index.values(node.name, probe) for probe in probes}
        self.measured: dict[Probe, dict[int, Measured]] = {probe: {} for probe in probes}
        self.complete = self.named
        """The steps of that name that have every key."""
        for values in self.values.values():
            if len(values) < len(self.named):
                self.complete = [step for step in self.complete if step in values]
        self.costs = dict.fromkeys(self.complete, 0.0)
        """The steps that no condition has ruled out, each with its least possible cost so far."""
        self.open = self.complete
        """Those of them that the order has not ruled out either."""
        self.unknown: dict[int, tuple[Probe, Unknown]] = {}
        for probe in probes:
            if probe.condition.aggregation or probe.distance.text_only:
                values = self.values[probe]
                readable = (step for step in self.complete if values[step] is not HIDDEN_KEY)
                found = ((step, probe.plain_mismatch(values[step])) for step in readable)
                self._record(probe, {step: noted for step, noted in found if noted is not None})

    def priced(self, price: Price) -> list[Probe]:
        return [probe for probe in self.probes if probe.distance.price == price]

    async def measure(self, probe: Probe, steps: Iterable[int] | None = None) -> None:
        """Measure a condition on the open steps, or on the given ones."""
        known, values = self.measured[probe], self.values[probe]
        wanted = [step for step in (self.open if steps is None else steps) if step not in known]
        if self._index.has_gaps:
            expected, gap = probe.condition.value, Unknown(_HIDDEN_VALUE, probe.distance.floor)
            # A judge never sees credentials, so it loses nothing where only a value was hidden.
            unsure = [
                s for s in wanted if not probe.distance.asks_a_judge or values[s] is HIDDEN_KEY
            ]
            gaps = {s: gap for s in unsure if depends_on_hidden(probe.func, values[s], expected)}
            self._record(probe, dict(gaps))
            wanted = [step for step in wanted if step not in gaps]
        if probe.distance.asks_a_judge:  # its prompts leave the machine, and are stored
            values = {step: self.shown(probe, step) for step in wanted}
        if wanted:
            results = await probe.measure([values[step] for step in wanted])
            self._record(probe, dict(zip(wanted, results, strict=True)))

    def shown(self, probe: Probe, step: int) -> Any:
        """Return the step's value as it may be quoted, or None if it has no such key."""
        values = self.values[probe]
        if step not in values or self.steps is self._index.steps:
            return values.get(step)
        return probe.read(self.steps, [step]).get(step, HIDDEN)

    def _record(self, probe: Probe, results: dict[int, Measured]) -> None:
        self.measured[probe].update(results)
        costs, limited = self.costs, probe.condition.max_distance is not None
        for step, measured in results.items():
            if step not in costs:
                continue
            if isinstance(measured, Unknown):
                self.unknown.setdefault(step, (probe, measured))
                cost = probe.least_cost(measured)
            else:
                cost = probe.least_cost(measured) if limited else measured
            if cost == math.inf:
                del costs[step]
            else:
                costs[step] += cost
        self.open = [step for step in self.open if step in costs]

    def hidden_name(self) -> str | None:
        """Return a step's name that the node may have matched before a part of it was hidden."""
        names = self._index.by_name if self._index.has_gaps else ()
        return next((n for n in names if HIDDEN in n and not name_test(self.node.name)(n)), None)

    def is_settled(self, step: int) -> bool:
        """Tell whether every condition has a distance on this step."""
        return step not in self.unknown and all(step in known for known in self.measured.values())

    def failed(self, step: int) -> list[Probe]:
        return [
            probe
            for probe, known in self.measured.items()
            if step in known and probe.least_cost(known[step]) == math.inf
        ]

    def match(self, step: int) -> Match:
        distance = None
        if step not in self.costs:
            distance = math.inf
        elif self.is_settled(step):
            distance = self.costs[step]
        return Match(
            node_label=str(self.node.label),
            node_idx=self.position,
            node_name=self.node.name,
            trace_idx=step,
            trace_name=self.steps[step].name,
            distance=distance,
            conditions=[
                probe.result(self.shown(probe, step), self.measured[probe].get(step))
                for probe in self.probes
            ],
        )
