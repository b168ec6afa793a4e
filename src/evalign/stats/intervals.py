"""95% intervals for one rate or one mean."""

from collections import Counter
from collections.abc import Mapping
from math import fsum, inf, sqrt
from operator import mul

from evalign.core.errors import InputError
from evalign.stats.clusters import effective_rows
from evalign.stats.distributions import TAIL, Z, beta_quantile, t_critical
from evalign.stats.inputs import Groups, Values, numbers, scored_rows

Interval = tuple[float, float]


def wilson(passed: float, total: float) -> Interval | None:
    """Return the Wilson (1927) interval of a rate, or None with nothing to count."""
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
    """Return the interval of a mean on the scale from `low` to `high`, as far as that is known.

    None means too little data: one row, one group, or equal values on an open scale.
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
