"""Walks through the steps, keeping the down-sets that the relaxation's prices make promising.

Where many nodes crowd around the same steps the relaxation is loose, and branching tries them in
every order. Here all orders of one down-set merge into the best of them.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evalign.alignment.cost_matrix import CostMatrix, Floats, Mask
from evalign.alignment.relaxation import Prices
from evalign.alignment.slots import ABSOLUTE_TIE, RELATIVE_TIE, Deadline

Sets = NDArray[np.uint64]
Places = NDArray[np.uint16]

_WAITING = 0xFFFF


@dataclass(slots=True)
class Swept:
    columns: list[int] | None
    """The best of the alignments that were followed, and the earliest of its ties."""
    unexplored: float
    """Every alignment that was dropped for lack of room costs this much at least."""


def can_sweep(board: CostMatrix) -> bool:
    """A down-set has to fit 64 bits, and a column 16."""
    nodes, columns = board.costs.shape
    return nodes <= 64 and columns < _WAITING and bool(board.exclusive.all())


def sweep(board: CostMatrix, prices: Prices, limit: float, room: int, deadline: Deadline) -> Swept:
    """Follow the alignments that may cost `limit` or less, `room` down-sets at a time."""
    count, width = board.costs.shape
    bits = np.uint64(1) << np.arange(count, dtype=np.uint64)
    ancestors = np.array(board.order.ancestors, dtype=np.uint64)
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
            return Swept(None, unexplored)

        sets = sets[source] | gained[move]
        costs = costs[source] + np.append(board.costs[nodes, column], 0)[move]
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
    return Swept(places[0].tolist(), unexplored)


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
    """Mark the sets whose twin with one more node is cheaper, or as cheap and earlier."""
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
