"""One problem as a matrix, with a row for each node and a column for each slot in use."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evalign.alignment.problem import Costs, Order, is_valid

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


class CostMatrix:
    def __init__(self, costs: Costs, order: Order) -> None:
        self.order = order
        self.slots = np.array(sorted(set().union(*costs)))
        self.costs: Floats = np.full((len(costs), len(self.slots)), np.inf)
        for node, row in enumerate(costs):
            self.costs[node, np.searchsorted(self.slots, list(row))] = list(row.values())
        # This changes no choice, and leaves nothing negative.
        self.costs -= self.costs.min(axis=1, keepdims=True)
        self.exclusive: Mask = self.slots % 2 == 1
        columns = np.arange(len(self.slots))
        self.next_free = columns + self.exclusive
        """For each column, the first one that is open to a later node."""
        self.earlier_end = columns + ~self.exclusive
        """For each column, how many columns are open to an earlier node."""

    def total(self, columns: Sequence[int]) -> float:
        return float(self.costs[np.arange(len(columns)), columns].sum())

    def is_valid(self, columns: Sequence[int]) -> bool:
        return is_valid(self.slots_of(columns), self.order)

    def slots_of(self, columns: Sequence[int]) -> list[int]:
        slots: list[int] = self.slots[list(columns)].tolist()
        return slots
