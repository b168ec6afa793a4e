"""How much less rows tell when they come in groups that move together."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from math import fsum
from operator import mul
from typing import Any, Self

from evalign.stats.distributions import t_critical

Weight = Callable[[Any], float]
"""Turns a row's value into the number to average, such as 1 for a pass and 0 for a fail."""


@dataclass(frozen=True, slots=True)
class Clusters:
    totals: Sequence[float]
    """The sum of each group's values."""
    variance: float
    """Of the mean over all rows, by leaving out one group at a time (the CR3 jackknife)."""
    effective: float
    """How many equal groups these are worth (Kish, 1965): a few large ones count for less."""

    @property
    def freedom(self) -> float:
        return max(self.effective - 1, 1)


@dataclass(frozen=True, slots=True)
class Grouping:
    """How the rows of a column fall into groups."""

    sizes: Sequence[int]
    totals: Callable[[Weight], Sequence[float]]
    """Return the sum of a weight over the rows of each group, in the order of `sizes`."""

    @classmethod
    def of(cls, values: Sequence[Any], groups: Sequence[Hashable]) -> Self:
        def totals(weight: Weight) -> list[float]:
            sums: dict[Hashable, float] = defaultdict(float)
            for group, value in zip(groups, map(weight, values), strict=True):
                sums[group] += value
            return list(sums.values())

        return cls(list(Counter(groups).values()), totals)

    def clusters(self, weight: Weight = float) -> Clusters | None:
        """Return None where there are not two groups to set side by side."""
        if len(self.sizes) < 2:
            return None
        totals, rows = self.totals(weight), sum(self.sizes)
        mean = fsum(totals) / rows
        shifts = fsum(
            ((total - size * mean) / (rows - size)) ** 2
            for total, size in zip(totals, self.sizes, strict=True)
        )
        return Clusters(
            totals=totals,
            variance=shifts * (len(totals) - 1) / len(totals),
            effective=rows**2 / sum(map(mul, self.sizes, self.sizes)),
        )


def effective_rows(values: Sequence[float], groups: Sequence[Hashable] | None) -> float:
    """Return how many independent rows these are worth (Korn and Graubard, 1998).

    The answer is 0 where they are too few for an interval.
    """
    if groups is None:
        return len(values) if len(values) > 1 else 0
    return effective_counted(Counter(values), Grouping.of(values, groups))


def effective_counted(
    counts: Mapping[Any, int], grouping: Grouping | None, weight: Weight = float
) -> float:
    """Return `effective_rows` for the mean of a weight, from how often each value occurs."""
    rows = sum(counts.values())
    if grouping is None:
        return rows if rows > 1 else 0
    clusters = grouping.clusters(weight)
    if clusters is None:
        return 0
    values = list(map(weight, counts))
    if min(values) == max(values):  # nothing shows how alike a group's rows are: assume fully
        return clusters.effective
    mean = fsum(map(mul, values, counts.values())) / rows
    squares = fsum(map(mul, ((value - mean) ** 2 for value in values), counts.values()))
    independent = squares / (rows - 1) / rows
    if not independent:
        return clusters.effective
    few_groups = (t_critical(clusters.freedom) / t_critical(rows - 1)) ** 2
    return rows / max(clusters.variance / independent * few_groups, 1)
