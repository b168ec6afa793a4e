"""Exact alignment of nodes to steps. Costs here are keyed by step; a mismatch is left out."""

from contextlib import suppress
from heapq import nsmallest

from evalign.alignment.problem import Costs, Deadline, Order, independent_parts, is_valid, narrow
from evalign.core.errors import MeasurementError

TIME_LIMIT = 30.0
"""Seconds of processor time for one search. Past it, MeasurementError is raised."""

_FEW_DOWNSETS = 256
_MANY_DOWNSETS = 4000
_MOST_CELLS = 20_000_000
_FEW_NODES = 8
_NICETY_SECONDS = 3.0
"""For searches on which no status or distance depends."""


def align(costs: Costs, order: Order) -> list[int] | None:
    """Give each node its own step, in order, at the least total cost; None if there is no way.

    Ties go to the earliest steps, in node order.
    """
    places = _solve(_in_slots(costs), order, Deadline(TIME_LIMIT), earliest=True)
    return None if places is None else [slot // 2 for slot in places]


def align_most(costs: Costs, order: Order) -> dict[int, int]:
    """Align as many nodes as can be, keeping the order among them. Return their steps."""
    places = _solve(_with_gaps(costs, order), order, Deadline(TIME_LIMIT), earliest=False)
    assert places is not None  # every node can be left out
    nodes = [node for node, slot in enumerate(places) if slot % 2]
    kept = _in_slots([costs[node] for node in nodes])
    places = [places[node] for node in nodes]
    with suppress(MeasurementError):  # it is the largest already, if not the cheapest
        places = (
            _solve(kept, order.among(nodes), Deadline(_NICETY_SECONDS), earliest=True) or places
        )
    return {node: slot // 2 for node, slot in zip(nodes, places, strict=True)}


def within_order(steps: list[list[int]], order: Order) -> list[list[int]] | None:
    """Drop the steps that are too early or too late for each node; None if one is left none."""
    slots = narrow([[2 * step + 1 for step in row] for row in steps], order)
    return None if slots is None else [[slot // 2 for slot in row] for row in slots]


def usable_steps(steps: list[list[int]], order: Order) -> list[list[int]] | None:
    """Keep only the steps that some alignment uses, minding that nodes compete for them."""
    kept = within_order(steps, order)
    if kept is None or not _compete(kept, order):
        return kept
    # A pair earns a point until it is seen in an alignment, so each round finds new ones or ends.
    rows = [{2 * step + 1: -1.0 for step in row} for row in kept]
    deadline = Deadline(_NICETY_SECONDS)
    with suppress(MeasurementError):  # pruning saves calls; the result never depends on it
        while deadline.remaining() and (places := _solve(rows, order, deadline, earliest=False)):
            if not any(row[slot] for row, slot in zip(rows, places, strict=True)):
                return [[slot // 2 for slot in row if not row[slot]] for row in rows]
            for row, slot in zip(rows, places, strict=True):
                row[slot] = 0.0
        return None
    return kept


def _compete(steps: list[list[int]], order: Order) -> bool:
    users: dict[int, int] = {}
    for node in order.sequence:
        for step in steps[node]:
            if users.get(step, 0) & ~order.ancestors[node]:
                return True
            users[step] = users.get(step, 0) | 1 << node
    return False


def _in_slots(costs: Costs) -> Costs:
    return [{2 * step + 1: cost for step, cost in row.items()} for row in costs]


def _with_gaps(costs: Costs, order: Order) -> Costs:
    """Let each node be left out at a cost of about 1."""
    count = len(costs)
    # In a small case, prefer the cheaper pairs and then the earlier nodes. It never outweighs a
    # node, and it would slow the search of a large one.
    weight = 1 / (4 * count) if 0 < count <= _FEW_NODES else 0.0
    gaps: list[set[int]] = [set() for _ in costs]
    rows: list[dict[int, float]] = [{} for _ in costs]
    for node in order.sequence:
        # A node that is left out can wait right behind the last of its ancestors.
        gaps[node] = {0}.union(
            *(gaps[parent] for parent in order.parents[node]),
            (2 * step + 2 for parent in order.parents[node] for step in costs[parent]),
        )
        row = dict.fromkeys(gaps[node], 1 + weight * (count - node) / count / 1000)
        row |= {2 * step + 1: weight * c / (1 + abs(c)) for step, c in costs[node].items()}
        rows[node] = dict(sorted(row.items()))
    return rows


def _solve(costs: Costs, order: Order, deadline: Deadline, *, earliest: bool) -> list[int] | None:
    slots = narrow([list(row) for row in costs], order)
    if slots is None:
        return None
    if (places := _each_at_its_best(costs, slots, order)) is not None:
        return places
    places = [0] * len(costs)
    for nodes in independent_parts(slots, order):
        rows = [{slot: costs[node][slot] for slot in slots[node]} for node in nodes]
        inner = order if len(nodes) == len(costs) else order.among(nodes)
        found = _each_at_its_best(rows, [slots[node] for node in nodes], inner)
        found = found or _solve_entangled(rows, inner, deadline, earliest=earliest)
        if found is None:
            return None
        for node, slot in zip(nodes, found, strict=True):
            places[node] = slot
    return places


def _each_at_its_best(costs: Costs, slots: list[list[int]], order: Order) -> list[int] | None:
    """Solve the usual case, in which every node can have one of its own cheapest slots."""
    cheapest = []
    for row, open_slots in zip(costs, slots, strict=True):
        least = min(map(row.__getitem__, open_slots)) + 1e-12
        cheapest.append([slot for slot in open_slots if row[slot] <= least])
    kept = narrow(cheapest, order)
    places = None if kept is None else [row[0] for row in kept]
    return places if places is not None and is_valid(places, order) else None


def _solve_entangled(
    costs: Costs, order: Order, deadline: Deadline, *, earliest: bool
) -> list[int] | None:
    from evalign.alignment.cost_matrix import CostMatrix
    from evalign.alignment.downsets import moves_of, solve_by_downsets

    # The others cannot take all of the n best slots of a node that no order binds.
    costs = [
        row
        if order.parents[node] or order.children[node]
        else dict(nsmallest(len(costs), row.items(), lambda pair: round(pair[1], 11)))
        for node, row in enumerate(costs)
    ]
    matrix = CostMatrix(costs, order)
    width = len(matrix.slots)
    # Long, narrow orders are where down-sets are few and the relaxation is slow.
    few = _FEW_DOWNSETS + width // 2 + min(2 * len(costs) ** 2, _MANY_DOWNSETS)
    most = len(costs) + 1 + min(few, _MOST_CELLS // width)
    if moves := moves_of(order, most):
        columns = solve_by_downsets(matrix, moves, deadline)
    else:
        from evalign.alignment.search import solve_by_search

        columns = solve_by_search(matrix, deadline, earliest=earliest)
    return None if columns is None else matrix.slots_of(columns)
