"""95% intervals for one rate or one mean, also where rows come in groups that vary together."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from math import fsum, inf, sqrt
from operator import mul
from typing import Any, Self

from evalign.core.errors import InputError
from evalign.stats.distributions import TAIL, Z, beta_quantile, t_critical
from evalign.stats.inputs import Groups, Values, numbers, scored_rows

Weight = Callable[[Any], float]
"""Turns a row's value into the number to average, such as 1 for a pass and 0 for a fail."""
Interval = tuple[float, float]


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
        """Return the groups' totals and variance, or None if there are fewer than two groups."""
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


def wilson(passed: float, total: float) -> Interval | None:
    """Return the 95% interval of a rate (Wilson, 1927), or None if `total` is 0.

    Args:
        passed: How many rows passed.
        total: How many rows were scored.

    Example:
        low, high = stats.wilson(85, 100)
    """
    if not 0 <= passed <= total:
        raise InputError(f"{passed:g} of {total:g} is not a possible count of passes.")
    return rate_interval(passed / total, total) if total else None


def rate_interval(rate: float, rows: float) -> Interval:
    centre = (rate * rows + Z**2 / 2) / (rows + Z**2)
    reach = Z * sqrt(rate * (1 - rate) * rows + Z**2 / 4) / (rows + Z**2)
    return (centre - reach if rate > 0 else 0.0, centre + reach if rate < 1 else 1.0)


def mean_interval(
    values: Values,
    *,
    low: float | None = None,
    high: float | None = None,
    groups: Groups | None = None,
) -> Interval | None:
    """Return the 95% interval of a mean.

    It is None if there is too little data: one row, one group, or equal values on an open scale.

    Args:
        values: Each row's value, or None if it has none.
        low: The lowest possible value, if the scale has one.
        high: The highest possible value, if the scale has one.
        groups: Each row's group. The rows of one group count as one piece of evidence.

    Example:
        low, high = stats.mean_interval([5, 4, 4, 2], low=1, high=5)
    """
    scored, names = scored_rows(numbers(values, "values"), groups)
    return counts_interval(Counter(scored), effective_rows(scored, names), low, high)


def mean_of(counts: Mapping[float, int]) -> float:
    mean = fsum(map(mul, counts, counts.values())) / sum(counts.values())
    return float(min(max(mean, min(counts)), max(counts)))  # rounding must not leave the range


def counts_interval(
    counts: Mapping[float, int], rows: float, low: float | None, high: float | None
) -> Interval | None:
    """Return the interval of a histogram's mean, which is worth `rows` independent rows."""
    floor, ceiling = -inf if low is None else float(low), inf if high is None else float(high)
    if outside := [value for value in counts if not floor <= value <= ceiling]:
        raise InputError(f"{outside[0]:g} is outside the scale from {floor:g} to {ceiling:g}.")
    if not rows or floor == ceiling:
        return None
    mean, total, span = mean_of(counts), sum(counts.values()), ceiling - floor
    if span == inf:
        variance = fsum((value - mean) ** 2 * count for value, count in counts.items()) / total
        if not variance:
            return None
        skew = fsum(((v - mean) / sqrt(variance)) ** 3 * n for v, n in counts.items()) / total
        error = sqrt(variance * total / (total - 1) / rows)
        start, end = _student(mean, error, skew / sqrt(rows), total - 1)
    elif counts.keys() <= {floor, ceiling}:
        start, end = (floor + span * rate for rate in rate_interval((mean - floor) / span, rows))
    else:
        start = _bound(counts, rows, floor, max(counts))
        end = _bound(counts, rows, ceiling, min(counts))
    return max(min(start, mean), floor), min(max(end, mean), ceiling)


def _student(mean: float, error: float, skew: float, freedom: float) -> Interval:
    """Student's interval, stretched on the side of a long tail (Johnson, 1978)."""
    reach = t_critical(freedom)
    stretch = skew * (2 * reach**2 + 1) / 6
    return mean - (reach - min(stretch, 0)) * error, mean + (reach + max(stretch, 0)) * error


def _bound(counts: Mapping[float, int], rows: float, end: float, far: float) -> float:
    """Return the bound towards one `end` of the scale; `far` is the value farthest from it.

    One more row is placed at that end, standing for bad luck that the sample has not met, and
    the rows are weighted at random (Gaffke, 2005). A beta with the same two moments stands in
    for the weighted mean; it is exact for a constant sample.
    """
    width = far - end
    if not width:
        return end
    levels = [(value - end) / width for value in counts]
    weighted = list(map(mul, levels, counts.values()))
    per_row = rows / (rows + 1) / sum(counts.values())
    centre = fsum(weighted) * per_row
    spread = fsum(map(mul, levels, weighted)) * per_row - centre**2
    weight = centre * (1 - centre) * (rows + 2) / spread - 1
    return end + width * beta_quantile(TAIL, centre * weight, (1 - centre) * weight)
