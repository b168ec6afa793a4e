"""How much less rows tell when they come in groups that move together."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import fsum

from evalign.stats.distributions import t_critical


@dataclass(frozen=True, slots=True)
class Clusters:
    totals: list[float]
    """The sum of each group's values."""
    variance: float
    """Of the mean over all rows, by leaving out one group at a time (the CR3 jackknife)."""
    effective: float
    """How many equal groups these are worth (Kish, 1965): a few large ones count for less."""

    @property
    def freedom(self) -> float:
        return max(self.effective - 1, 1)


def cluster(values: Sequence[float], groups: Sequence[Hashable]) -> Clusters | None:
    """Sum the values by group. Return None where there are not two groups to set side by side."""
    sizes = Counter(groups)
    if len(sizes) < 2:
        return None
    totals: dict[Hashable, float] = defaultdict(float)
    for group, value in zip(groups, values, strict=True):
        totals[group] += value
    rows = len(values)
    mean = fsum(values) / rows
    shifts = fsum(((totals[g] - size * mean) / (rows - size)) ** 2 for g, size in sizes.items())
    return Clusters(
        totals=list(totals.values()),
        variance=shifts * (len(sizes) - 1) / len(sizes),
        effective=rows**2 / sum(size**2 for size in sizes.values()),
    )


def effective_rows(values: Sequence[float], groups: Sequence[Hashable] | None) -> float:
    """Return how many independent rows these are worth (Korn and Graubard, 1998).

    The answer is 0 where they are too few for an interval.
    """
    rows = len(values)
    if groups is None:
        return rows if rows > 1 else 0
    clusters = cluster(values, groups)
    if clusters is None:
        return 0
    if min(values) == max(values):  # nothing shows how alike a group's rows are: assume fully
        return clusters.effective
    mean = fsum(values) / rows
    independent = fsum((value - mean) ** 2 for value in values) / (rows - 1) / rows
    if not independent:
        return clusters.effective
    few_groups = (t_critical(clusters.freedom) / t_critical(rows - 1)) ** 2
    return rows / max(clusters.variance / independent * few_groups, 1)
