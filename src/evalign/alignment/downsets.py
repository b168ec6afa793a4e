"""Dynamic programming over the order's down-sets: the sets of nodes that can come first.

A chain of n nodes has n + 1 of them, so it takes O(nodes x steps).
"""

import numpy as np

from evalign.alignment.cost_matrix import CostMatrix, Floats
from evalign.alignment.problem import Deadline, Order, tolerance

Moves = dict[int, list[int]]
"""Each down-set, as bits and by size, with the nodes that can come next."""


def moves_of(order: Order, most: int) -> Moves | None:
    """Return None where there are more than `most` down-sets."""
    moves = {0: [node for node in order.sequence if not order.parents[node]]}
    queue = [0]
    for placed in queue:
        for node in moves[placed]:
            if (grown := placed | 1 << node) not in moves:
                freed = [
                    each for each in order.children[node] if not order.ancestors[each] & ~grown
                ]
                moves[grown] = [other for other in moves[placed] if other != node] + freed
                queue.append(grown)
        if len(moves) > most:
            return None
    return moves


def solve_by_downsets(matrix: CostMatrix, moves: Moves, deadline: Deadline) -> list[int] | None:
    costs = matrix.costs.copy()
    totals = _best_totals(matrix, costs, moves)
    least = float(totals[0].min())
    if least == np.inf:
        return None
    limit = least + tolerance(least)
    while True:
        tied = totals <= limit
        earliest: list[int] = tied.argmax(axis=1).tolist()
        undecided = np.flatnonzero(tied.sum(axis=1) > 1)
        if not len(undecided) or (matrix.is_valid(earliest) and matrix.total(earliest) <= limit):
            return earliest
        deadline.remaining()
        costs[~tied] = np.inf
        costs[undecided[0], earliest[undecided[0]] + 1 :] = np.inf
        totals = _best_totals(matrix, costs, moves)


def _best_totals(matrix: CostMatrix, costs: Floats, moves: Moves) -> Floats:
    """For each node and column, the least total of the alignments that put it there."""
    width = costs.shape[1]
    # The least cost of the nodes outside a down-set, if they may start at each column.
    rest: dict[int, Floats] = {}
    for placed, nodes in reversed(moves.items()):
        row = np.full(width + 1, np.inf if nodes else 0.0)
        for node in nodes:
            np.minimum(row[:-1], costs[node] + rest[placed | 1 << node], out=row[:-1])
        rest[placed] = np.minimum.accumulate(row[::-1])[::-1][matrix.next_free]

    totals = np.full_like(costs, np.inf)
    # The least cost of a down-set whose last node is in each column, after a leading "none".
    ending = {0: np.zeros(width + 1)}
    for placed, nodes in moves.items():
        before = np.minimum.accumulate(ending.pop(placed))[matrix.earlier_end]
        for node in nodes:
            grown, here = placed | 1 << node, before + costs[node]
            np.minimum(totals[node], here + rest[grown], out=totals[node])
            if grown not in ending:
                ending[grown] = np.full(width + 1, np.inf)
            np.minimum(ending[grown][1:], here, out=ending[grown][1:])
    return totals
