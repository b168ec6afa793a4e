"""Branch and bound, for orders that are too wide for `downsets`."""

import sys
from collections.abc import Iterator

import numpy as np

from evalign.alignment.cost_matrix import CostMatrix, Floats, Mask
from evalign.alignment.relaxation import Relaxation
from evalign.alignment.slots import Deadline, tolerance
from evalign.alignment.sweep import can_sweep, sweep

_ANY_TOTAL = sys.float_info.max
_SWEEP_ROOMS = (200, 2_000, 15_000, 100_000)
_SLOW_SWEEP_SECONDS = 1.0


def solve_by_search(board: CostMatrix, deadline: Deadline, *, earliest: bool) -> list[int] | None:
    """Find a cheapest alignment and, if asked, the earliest of those."""
    search = _Search(board, deadline)
    allowed = np.isfinite(board.costs)
    best, is_final = search.by_sweeps(allowed) if can_sweep(board) else (None, False)
    if is_final:
        return best
    limit = search.below(best) if best else _ANY_TOTAL
    if limit >= search.floor:
        for columns in search.ever_cheaper(allowed, limit):
            best = columns
    return search.earliest_tie(allowed, best) if best and earliest else best


class _Search:
    def __init__(self, board: CostMatrix, deadline: Deadline) -> None:
        self.board, self.deadline = board, deadline
        self.relaxation: Relaxation | None = None
        self.floor = 0.0
        """No alignment that is still to be found costs less."""
        self.universe = np.isfinite(board.costs)
        self.grain = _grain(board.costs[self.universe])

    def by_sweeps(self, allowed: Mask) -> tuple[list[int] | None, bool]:
        """Return the best alignment found, and whether it is proven the cheapest and earliest."""
        board = self.board
        if not self.propagate(allowed, _ANY_TOTAL):
            return None, True
        best = self.place_greedily(allowed, board.costs)
        if best and board.total(best) == 0:
            return best, False
        relaxed = self.relaxed().solve(allowed, _ANY_TOTAL)
        if relaxed is None:
            return None, True
        prices = self.relaxed().prices(relaxed)
        best = self.place_greedily(allowed, relaxed.penalties - relaxed.shares) or best
        for room in _SWEEP_ROOMS:
            time_before = self.deadline.remaining()
            swept = sweep(board, prices, self.well_above(best), room, self.deadline)
            best = swept.columns or best
            if swept.unexplored > self.well_above(best):
                return best, True
            self.floor = max(self.floor, swept.unexplored - 1e-6 * (1 + abs(swept.unexplored)))
            # Under a tight bound only ties fill the room, and branching settles those sooner.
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
            columns = self.place_greedily(allowed, self.board.costs)
            if columns and self.board.total(columns) <= limit:
                yield columns
                limit = self.below(columns)
                if not self.propagate(allowed, limit):
                    continue
            relaxed = self.relaxed().solve(allowed, limit)
            if relaxed is None:
                continue
            columns = self.place_greedily(allowed, relaxed.penalties - relaxed.shares)
            if columns and self.board.total(columns) <= limit:
                yield columns
                limit = self.below(columns)
            allowed &= relaxed.bound + relaxed.penalties <= limit
            if relaxed.bound <= limit:
                pending += _split(allowed, relaxed.shares)

    def earliest_tie(self, allowed: Mask, best: list[int]) -> list[int]:
        """Move each node in turn as early as the least total lets it go, and pin it there."""
        total = self.board.total(best)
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
            self.relaxation = Relaxation(self.board, self.universe, self.deadline)
        return self.relaxation

    def well_above(self, columns: list[int] | None) -> float:
        """Leave ample room for the rounding in prices, so that no tie is lost to it."""
        return self.board.total(columns) * (1 + 1e-6) + 1e-6 if columns else _ANY_TOTAL

    def below(self, columns: list[int]) -> float:
        total = self.board.total(columns)
        return total - max(tolerance(total), 0.99 * self.grain)

    def propagate(self, allowed: Mask, limit: float) -> bool:
        """Close, in place, the cells that no alignment within `limit` uses. False if none is."""
        board, count = self.board, -1
        while count != (count := int(allowed.sum())):
            if not allowed.any(axis=1).all():
                return False
            least = np.where(allowed, board.costs, np.inf).min(axis=1, keepdims=True)
            allowed &= board.costs - least + least.sum() <= limit
            for node in board.order.sequence:
                start = board.next_free[allowed[node].argmax()]
                allowed[board.order.children[node], :start] = False
            for node in reversed(board.order.sequence):
                end = board.earlier_end[-1 - allowed[node, ::-1].argmax()]
                allowed[board.order.parents[node], end:] = False
            pinned = allowed.sum(axis=1) == 1
            takers = allowed[pinned].sum(axis=0) * board.exclusive
            if takers.max() > 1:
                return False
            allowed[~pinned] &= takers == 0
        return count > 0

    def place_greedily(self, allowed: Mask, scores: Floats) -> list[int] | None:
        """Give each node, the most urgent first, its best scored free column. It may fail."""
        board = self.board
        scores = np.where(allowed, scores, np.inf)
        columns = [0] * len(scores)
        room_after = allowed[:, ::-1].argmax(axis=1).tolist()
        for node in sorted(board.order.sequence, key=room_after.__getitem__, reverse=True):
            start = max((board.next_free[columns[p]] for p in board.order.parents[node]), default=0)
            scores[node, :start] = np.inf
            column = columns[node] = int(scores[node].argmin())
            if scores[node, column] == np.inf:
                return None
            if board.exclusive[column]:
                scores[:, column] = np.inf
        return columns if board.is_valid(columns) else None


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
