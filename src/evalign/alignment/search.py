"""The solvers for orders that are too wide for `downsets`: a sweep, and branch and bound.

The sweep goes through the steps and keeps the down-sets that the linear relaxation finds most
promising. It helps where many nodes compete for the same steps: branching would try those nodes
in every order, while the sweep keeps only the best order of each down-set.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evalign.alignment.cost_matrix import CostMatrix, Floats, Mask
from evalign.alignment.problem import ABSOLUTE_TIE, RELATIVE_TIE, Deadline, tolerance
from evalign.alignment.relaxation import ReducedCosts, Relaxation

Sets = NDArray[np.uint64]
Places = NDArray[np.uint16]

_WAITING = 0xFFFF


@dataclass(slots=True)
class SweepResult:
    columns: list[int] | None
    """The best of the alignments that were followed, and the earliest of its ties."""
    unexplored: float
    """Every alignment that was dropped for lack of room costs this much at least."""


def can_sweep(matrix: CostMatrix) -> bool:
    """A down-set has to fit 64 bits, and a column 16."""
    nodes, columns = matrix.costs.shape
    return nodes <= 64 and columns < _WAITING and bool(matrix.exclusive.all())


def sweep(
    matrix: CostMatrix, prices: ReducedCosts, limit: float, room: int, deadline: Deadline
) -> SweepResult:
    """Search the alignments that may cost `limit` or less, keeping at most `room` down-sets."""
    count, width = matrix.costs.shape
    bits = np.uint64(1) << np.arange(count, dtype=np.uint64)
    ancestors = np.array(matrix.order.ancestors, dtype=np.uint64)
    # What a node that is still waiting after each column is bound to add.
    ahead = np.minimum.accumulate(prices.cells[:, :0:-1], axis=1)[:, ::-1]
    ahead = np.pad(ahead, ((0, 0), (0, 1)), constant_values=np.inf)

    sets = np.zeros(1, np.uint64)
    places = np.full((1, count), _WAITING, ">u2")  # in this byte order, rows sort as text does
    costs, bounds, unexplored = np.zeros(1), np.full(1, prices.bound), np.inf
    for column in range(width):
        deadline.remaining()
        placed = places < _WAITING
        due = np.isinf(ahead[:, column])
        waiting = np.where(due, 0, ahead[:, column])
        carried = bounds + placed @ (prices.earlier[:, column] - prices.later[:, column])
        outlook = carried + ~placed @ waiting
        # A move gives this column to a node, or to none, which is the last choice.
        nodes = np.flatnonzero(np.isfinite(prices.cells[:, column]))
        gained = np.append(bits[nodes], np.uint64(0))
        needed = np.append(ancestors[nodes], np.uint64(0))
        price = np.append(
            (prices.cells[:, column] - prices.later[:, column])[nodes], prices.idle[column]
        )
        hopes = outlook[:, None] + (price - np.append(waiting[nodes], 0))
        possible = (sets[:, None] & (gained | needed)) == needed
        possible &= (~(sets[:, None] | gained) & bits[due].sum()) == 0
        source, move = np.nonzero(possible & (hopes <= limit))
        if not len(source):
            return SweepResult(None, unexplored)

        sets = sets[source] | gained[move]
        costs = costs[source] + np.append(matrix.costs[nodes, column], 0)[move]
        kept = _cheapest_of_each(sets, costs)
        source, move, sets, costs = source[kept], move[kept], sets[kept], costs[kept]
        places, moved = places[source], np.flatnonzero(move < len(nodes))
        places[moved, nodes[move[moved]]] = column
        kept = _earliest_of_each(sets, places)
        kept = kept[~_outdone(sets[kept], costs[kept], places[kept], bits, ancestors)]
        if len(kept) > room:
            ranked = kept[np.argpartition(hopes[source[kept], move[kept]], room)]
            kept, dropped = ranked[:room], ranked[room]
            unexplored = min(unexplored, float(hopes[source[dropped], move[dropped]]))
        bounds = carried[source[kept]] + price[move[kept]]
        sets, places, costs = sets[kept], places[kept], costs[kept]
    return SweepResult(places[0].tolist(), unexplored)


def _cheapest_of_each(sets: Sets, costs: Floats) -> NDArray[np.intp]:
    distinct, group = np.unique(sets, return_inverse=True)
    least = np.full(len(distinct), np.inf)
    np.minimum.at(least, group, costs)
    return np.flatnonzero(costs <= (least + ABSOLUTE_TIE + RELATIVE_TIE * least)[group])


def _earliest_of_each(sets: Sets, places: Places) -> NDArray[np.intp]:
    """The result is in ascending order of set."""
    ranked = np.argsort(_as_text(places), kind="stable")
    return ranked[np.unique(sets[ranked], return_index=True)[1]]


def _outdone(sets: Sets, costs: Floats, places: Places, bits: Sets, ancestors: Sets) -> Mask:
    """Mark each set that would be cheaper, or as cheap and earlier, with one more node."""
    own, node = np.nonzero((sets[:, None] & (bits | ancestors)) == ancestors)
    grown = sets[own] | bits[node]
    twin = np.minimum(np.searchsorted(sets, grown), len(sets) - 1)
    own, twin = (each[sets[twin] == grown] for each in (own, twin))
    saved, tie = costs[own] - costs[twin], ABSOLUTE_TIE + RELATIVE_TIE * costs.max()
    text = _as_text(places)
    outdone = np.zeros(len(sets), bool)
    outdone[own[(saved > 2 * tie) | ((saved >= 0) & (text[twin] < text[own]))]] = True
    return outdone


def _as_text(places: Places) -> NDArray[np.bytes_]:
    return places.view(f"S{2 * places.shape[1]}").ravel()


_ANY_TOTAL = sys.float_info.max
_SWEEP_ROOMS = (200, 2_000, 15_000, 100_000)
_SLOW_SWEEP_SECONDS = 1.0


def solve_by_search(matrix: CostMatrix, deadline: Deadline, *, earliest: bool) -> list[int] | None:
    """Find a cheapest alignment and, if asked, the earliest of those."""
    search = _Search(matrix, deadline)
    allowed = np.isfinite(matrix.costs)
    best, is_final = search.by_sweeps(allowed) if can_sweep(matrix) else (None, False)
    if is_final:
        return best
    limit = search.below(best) if best else _ANY_TOTAL
    if limit >= search.floor:
        for columns in search.ever_cheaper(allowed, limit):
            best = columns
    return search.earliest_tie(allowed, best) if best and earliest else best


class _Search:
    def __init__(self, matrix: CostMatrix, deadline: Deadline) -> None:
        self.matrix, self.deadline = matrix, deadline
        self.relaxation: Relaxation | None = None
        self.floor = 0.0
        """No alignment that is still to be found costs less."""
        self.universe = np.isfinite(matrix.costs)
        self.grain = _grain(matrix.costs[self.universe])

    def by_sweeps(self, allowed: Mask) -> tuple[list[int] | None, bool]:
        """Return the best alignment found, and whether it is proven the cheapest and earliest."""
        matrix = self.matrix
        if not self.propagate(allowed, _ANY_TOTAL):
            return None, True
        best = self.place_greedily(allowed, matrix.costs)
        if best and matrix.total(best) == 0:
            return best, False
        relaxed = self.relaxed().solve(allowed, _ANY_TOTAL)
        if relaxed is None:
            return None, True
        prices = self.relaxed().prices(relaxed)
        best = self.place_greedily(allowed, relaxed.penalties - relaxed.shares) or best
        for room in _SWEEP_ROOMS:
            time_before = self.deadline.remaining()
            swept = sweep(matrix, prices, self.well_above(best), room, self.deadline)
            best = swept.columns or best
            if swept.unexplored > self.well_above(best):
                return best, True
            self.floor = max(self.floor, swept.unexplored - 1e-6 * (1 + abs(swept.unexplored)))
            # With a tight bound the sweep keeps only ties, which branching decides sooner.
            tight = self.below(best) < relaxed.bound if best else self.floor <= relaxed.bound
            stuck = tight and room > _SWEEP_ROOMS[0]
            if stuck or time_before - self.deadline.remaining() > _SLOW_SWEEP_SECONDS:
                break
        return best, False

    def ever_cheaper(self, allowed: Mask, limit: float) -> Iterator[list[int]]:
        """Yield alignments that cost `limit` at most, each less than the last, until none does."""
        pending = [allowed.copy()]
        while pending:
            self.deadline.remaining()
            allowed = pending.pop()
            if not self.propagate(allowed, limit):
                continue
            columns = self.place_greedily(allowed, self.matrix.costs)
            if columns and self.matrix.total(columns) <= limit:
                yield columns
                limit = self.below(columns)
                if not self.propagate(allowed, limit):
                    continue
            relaxed = self.relaxed().solve(allowed, limit)
            if relaxed is None:
                continue
            columns = self.place_greedily(allowed, relaxed.penalties - relaxed.shares)
            if columns and self.matrix.total(columns) <= limit:
                yield columns
                limit = self.below(columns)
            allowed &= relaxed.bound + relaxed.penalties <= limit
            if relaxed.bound <= limit:
                pending += _split(allowed, relaxed.shares)

    def earliest_tie(self, allowed: Mask, best: list[int]) -> list[int]:
        """Move each node in turn as early as the least total lets it go, and pin it there."""
        total = self.matrix.total(best)
        limit = total + tolerance(total)
        self.propagate(allowed, limit)
        if total > 0 and (relaxed := self.relaxed().solve(allowed, limit)):
            allowed &= relaxed.bound + relaxed.penalties <= limit
        self.universe, self.relaxation = allowed.copy(), None
        for node in range(len(best)):
            reach = 1
            while len(earlier := np.flatnonzero(allowed[node, : best[node]])):
                end = earlier[min(reach - 1, len(earlier) // 2)] + 1
                trial = allowed.copy()
                trial[node, end:] = False
                if found := next(self.ever_cheaper(trial, limit), None):
                    best = found
                else:
                    allowed[node, :end] = False
                    reach *= 4
            allowed[node, best[node] + 1 :] = False
            self.propagate(allowed, limit)
        return best

    def relaxed(self) -> Relaxation:
        if self.relaxation is None:
            self.relaxation = Relaxation(self.matrix, self.universe, self.deadline)
        return self.relaxation

    def well_above(self, columns: list[int] | None) -> float:
        """Add a margin for rounding in the reduced costs, so that no tie is pruned by mistake."""
        return self.matrix.total(columns) * (1 + 1e-6) + 1e-6 if columns else _ANY_TOTAL

    def below(self, columns: list[int]) -> float:
        total = self.matrix.total(columns)
        return total - max(tolerance(total), 0.99 * self.grain)

    def propagate(self, allowed: Mask, limit: float) -> bool:
        """Close, in place, the cells that no alignment within `limit` uses. False if none is."""
        matrix, count = self.matrix, -1
        while count != (count := int(allowed.sum())):
            if not allowed.any(axis=1).all():
                return False
            least = np.where(allowed, matrix.costs, np.inf).min(axis=1, keepdims=True)
            allowed &= matrix.costs - least + least.sum() <= limit
            for node in matrix.order.sequence:
                start = matrix.next_free[allowed[node].argmax()]
                allowed[matrix.order.children[node], :start] = False
            for node in reversed(matrix.order.sequence):
                end = matrix.earlier_end[-1 - allowed[node, ::-1].argmax()]
                allowed[matrix.order.parents[node], end:] = False
            pinned = allowed.sum(axis=1) == 1
            takers = allowed[pinned].sum(axis=0) * matrix.exclusive
            if takers.max() > 1:
                return False
            allowed[~pinned] &= takers == 0
        return count > 0

    def place_greedily(self, allowed: Mask, scores: Floats) -> list[int] | None:
        """Give each node, the most urgent first, its best scored free column. It may fail."""
        matrix = self.matrix
        scores = np.where(allowed, scores, np.inf)
        columns = [0] * len(scores)
        room_after = allowed[:, ::-1].argmax(axis=1).tolist()
        for node in sorted(matrix.order.sequence, key=room_after.__getitem__, reverse=True):
            start = max(
                (matrix.next_free[columns[p]] for p in matrix.order.parents[node]), default=0
            )
            scores[node, :start] = np.inf
            column = columns[node] = int(scores[node].argmin())
            if scores[node, column] == np.inf:
                return None
            if matrix.exclusive[column]:
                scores[:, column] = np.inf
        return columns if matrix.is_valid(columns) else None


def _grain(costs: Floats) -> float:
    """Return a number that every cost is a multiple of, such as 1 or 0.25, or else 0."""
    if costs.max() > 1e6 or np.abs(costs - costs.round(3)).max() > 1e-12:
        return 0.0
    return float(np.gcd.reduce((costs * 1000).round().astype(np.int64))) / 1000


def _split(allowed: Mask, shares: Floats) -> list[Mask]:
    """Cut one node's columns in two where the relaxation is least sure; the likelier half last."""
    placed, counted = shares.cumsum(axis=1), allowed.cumsum(axis=1)
    doubt = np.where(allowed & (counted < counted[:, -1:]), placed * (1 - placed), -1)
    node, column = np.unravel_index(doubt.argmax(), doubt.shape)
    if doubt[node, column] == -1:
        return [allowed]
    early, late = allowed.copy(), allowed
    early[node, column + 1 :] = False
    late[node, : column + 1] = False
    return [late, early] if placed[node, column] >= 0.5 else [early, late]
