"""The form in which the solvers see a problem.

Step `s` is slot `2s + 1` and holds one node. The even slots are the gaps between steps and hold
any number of nodes, in any order. Parking a node in a gap leaves it out while the order still
passes through it, so the largest partial alignment is the same problem as the full one.
"""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from evalign.alignment.order import Order
from evalign.core.errors import MeasurementError

Costs = Sequence[dict[int, float]]
"""For each node, the finite cost of each place open to it, in ascending order of place."""

ABSOLUTE_TIE = 1e-9
RELATIVE_TIE = 1e-13


def tolerance(total: float) -> float:
    """Sums this close to `total` tie with it: the rest is rounding."""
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
    """Group the nodes that can get in each other's way, through a step or the order."""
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
