"""An alignment problem as the solvers see it: the order of the nodes, and the slots they may take.

Step `s` is slot `2s + 1` and holds one node. The even slots are the gaps between steps and hold
any number of nodes, in any order. A node in a gap is left out of the alignment, but its order
constraints still apply. So finding the largest partial alignment is the same problem as finding
a full one.
"""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from graphlib import TopologicalSorter

from evalign.core.errors import MeasurementError


@dataclass(frozen=True, slots=True)
class Order:
    ancestors: tuple[int, ...]
    """For each node, a bit for every node that must come before it."""
    parents: tuple[tuple[int, ...], ...]
    """Only the constraints that no others imply."""
    children: tuple[tuple[int, ...], ...]
    sequence: tuple[int, ...]
    """The nodes, each after its ancestors."""

    def precedes(self, earlier: int, later: int) -> bool:
        return bool(self.ancestors[later] >> earlier & 1)

    def edges(self) -> Iterator[tuple[int, int]]:
        return ((parent, node) for node in self.sequence for parent in self.parents[node])

    def among(self, nodes: Sequence[int]) -> "Order":
        """Return the order of some of the nodes, numbered afresh."""
        return order_of(
            [[at for at, other in enumerate(nodes) if self.precedes(other, node)] for node in nodes]
        )


def order_of(predecessors: Sequence[Sequence[int]]) -> Order:
    """Raise `graphlib.CycleError` where the constraints contradict each other."""
    return _order_of(tuple(map(tuple, predecessors)))


@lru_cache(256)
def _order_of(predecessors: tuple[tuple[int, ...], ...]) -> Order:
    sequence = tuple(TopologicalSorter(dict(enumerate(predecessors))).static_order())
    ancestors = [0] * len(sequence)
    parents: list[tuple[int, ...]] = [()] * len(sequence)
    children: list[list[int]] = [[] for _ in sequence]
    for node in sequence:
        implied = 0
        for earlier in predecessors[node]:
            implied |= ancestors[earlier]
        parents[node] = tuple({each for each in predecessors[node] if not implied >> each & 1})
        ancestors[node] = implied | sum(1 << parent for parent in parents[node])
        for parent in parents[node]:
            children[parent].append(node)
    return Order(tuple(ancestors), tuple(parents), tuple(map(tuple, children)), sequence)


Costs = Sequence[dict[int, float]]
"""For each node, the finite cost of each place open to it, in ascending order of place."""

ABSOLUTE_TIE = 1e-9
RELATIVE_TIE = 1e-13


def tolerance(total: float) -> float:
    """Return how far a sum may differ from `total` by rounding and still count as equal."""
    return ABSOLUTE_TIE + RELATIVE_TIE * abs(total)


class Deadline:
    """Counts this thread's processor time, so that a busy machine gives the same results."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._end = time.thread_time() + seconds

    def remaining(self) -> float:
        left = self._end - time.thread_time()
        if left <= 0:
            raise MeasurementError(
                "timeout",
                f"No alignment was proven best within the alignment time limit of "
                f"{self._seconds:g} s. Narrow the names, or add conditions or order.",
            )
        return left


def narrow(slots: Sequence[list[int]], order: Order) -> list[list[int]] | None:
    """Drop the slots that are too early or too late for the order; None if a node is left none."""
    kept = list(slots)
    for node in order.sequence:
        if parents := order.parents[node]:
            first = max([kept[parent][0] for parent in parents])
            kept[node] = kept[node][bisect_left(kept[node], first + first % 2) :]
        if not kept[node]:
            return None
    for node in reversed(order.sequence):
        if children := order.children[node]:
            last = min([kept[child][-1] for child in children])
            kept[node] = kept[node][: bisect_right(kept[node], last - last % 2)]
    return kept


def is_valid(places: Sequence[int], order: Order) -> bool:
    steps = [slot for slot in places if slot % 2]
    return len(set(steps)) == len(steps) and all(
        places[earlier] + places[earlier] % 2 <= places[later] for earlier, later in order.edges()
    )


def independent_parts(slots: Sequence[list[int]], order: Order) -> list[list[int]]:
    """Split the nodes into groups that share no step and no binding order constraint."""
    leader = list(range(len(slots)))

    def leader_of(node: int) -> int:
        while leader[node] != node:
            leader[node] = leader[leader[node]]
            node = leader[node]
        return node

    links = {(a, b) for a, b in order.edges() if slots[a][-1] > slots[b][0] - slots[b][0] % 2}
    first_user: dict[int, int] = {}
    for node, row in enumerate(slots):
        rivals = {first_user.setdefault(slot, node) for slot in row if slot % 2}
        links.update((rival, node) for rival in rivals)
    for one, other in links:
        leader[leader_of(one)] = leader_of(other)
    parts: dict[int, list[int]] = {}
    for node in range(len(slots)):
        parts.setdefault(leader_of(node), []).append(node)
    return list(parts.values())
