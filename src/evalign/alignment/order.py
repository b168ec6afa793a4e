"""A strict partial order on nodes 0..n-1."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from graphlib import TopologicalSorter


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
