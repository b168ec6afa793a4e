"""How closely two raters go together: rank correlation and kappa."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import atanh, sqrt, tanh
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalign.stats.distributions import TAIL, Z
from evalign.stats.intervals import Grouping, Interval, Weight, effective_rows

Floats = NDArray[np.float64]
GroupNames = Sequence[Hashable] | None
Measured = tuple[float | None, Interval | None]

_MOST_LEVELS = 11
_DRAWS = 4000
_MOST_DRAWN_CELLS = 8_000_000


@dataclass(frozen=True, slots=True)
class Ratings:
    """Two raters' whole-number ratings on one scale, counted against each other."""

    levels: list[int]
    counts: list[list[int]]
    """A row for each level of the first rater, a column for each of the second."""
    exact: float
    kappa: float | None
    """Weighted by squared distance, so that a near miss costs little."""
    kappa_interval: Interval | None


def array_grouping(
    groups: NDArray[np.intp], distinct: list[Any], places: NDArray[np.intp]
) -> Grouping:
    """Do what `Grouping.of` does, many times faster, for groups that are numbered from 0.

    `places` says which of the `distinct` values each row has.
    """
    sizes = np.bincount(groups)

    def totals(weight: Weight) -> Any:
        weights = np.fromiter(map(weight, distinct), float, len(distinct))
        return np.bincount(groups, weights[places])[sizes > 0].tolist()

    return Grouping(sizes[sizes > 0].tolist(), totals)


def ranks(values: Floats) -> Floats:
    """Rank from 0 to 1; equal values share the middle of their places."""
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    places: Floats = (counts.cumsum() - counts / 2) / len(values)
    return places[level]


def is_constant(values: Floats) -> bool:
    return not len(values) or bool(values.min() == values.max())


def is_binary(values: Floats) -> bool:
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())


def spearman(first: Floats, second: Floats, groups: GroupNames) -> Measured:
    """Return the rank correlation, with the interval of Bonett and Wright (2000)."""
    if len(first) < 3 or is_constant(first) or is_constant(second):
        return None, None
    x, y = ((ranked - 0.5) / ranked.std() for ranked in (ranks(first), ranks(second)))
    rho = min(max(round(float((x * y).mean()), 14), -1.0), 1.0)
    influence = x * y - rho * (x**2 + y**2) / 2
    rows = effective_rows(influence.round(12).tolist(), groups)
    if rows <= 3:
        return rho, None
    # A perfect match in a sample is not a perfect match for ever: step back by one row.
    tempered = min(max(rho, 1 / rows - 1), 1 - 1 / rows)
    # The formula expects smooth scores. Heavy ties leave more doubt, which the data shows.
    variance = max(1 + rho**2 / 2, float(influence.var()) / (1 - tempered**2) ** 2)
    reach = Z * sqrt(variance / (rows - 3))
    start, end = tanh(atanh(tempered) - reach), tanh(atanh(tempered) + reach)
    if is_binary(first) and is_binary(second):
        # Where one verdict is rare, three unseen rows that disagree would change much.
        rarest = max(float(x.max()), -float(x.min()), float(y.max()), -float(y.min()))
        start = min(start, (rows * rho - 3) / (rows + 3 * (rarest**2 + rarest**-2) / 2))
    return rho, (max(min(start, rho), -1.0), max(end, rho))


def kappa(first: Floats, second: Floats, groups: GroupNames, *, ordered: bool = True) -> Measured:
    """Return Cohen's kappa of whole numbers, weighted by squared distance if they are `ordered`.

    The interval comes from seeded Dirichlet draws of the table, so an empty cell leaves doubt.
    """
    if is_constant(np.concatenate([first, second])):
        return None, None
    counts = _cross(first, second)
    levels = np.arange(len(counts))
    costs = np.subtract.outer(levels, levels) ** 2.0 if ordered else 1 - np.eye(len(counts))
    value = float(_kappa(counts[None], costs)[0])
    if is_constant(first) or is_constant(second):
        return 0.0, None
    # What each row adds to kappa, up to a constant: its disagreement against that of chance.
    one, two = ((own - min(first.min(), second.min())).astype(int) for own in (first, second))
    by_chance = ((costs @ counts.sum(0))[one] + (costs @ counts.sum(1))[two]) / len(first)
    rows = effective_rows((costs[one, two] - (1 - value) * by_chance).tolist(), groups)
    if not rows:
        return value, None
    shape = counts * rows / len(first) + 2 / counts.size
    size = (min(_DRAWS, max(_MOST_DRAWN_CELLS // counts.size, 200)), *shape.shape)
    draws = _kappa(np.random.default_rng(0).gamma(shape, size=size), costs)
    start, end = np.nanquantile(draws, [TAIL, 1 - TAIL])
    return value, (min(float(start), value), max(float(end), value))


def ratings(first: Floats, second: Floats, groups: GroupNames) -> Ratings | None:
    """Count ratings against each other, where both look like whole numbers on one short scale."""
    both = np.concatenate([first, second])
    if is_binary(first) or is_binary(second) or (both % 1).any() or np.ptp(both) >= _MOST_LEVELS:
        return None
    if abs(first.max() - second.max()) > 1:
        return None
    return Ratings(
        list(range(int(both.min()), int(both.max()) + 1)),
        _cross(first, second).astype(int).tolist(),
        float((first == second).mean()),
        *kappa(first, second, groups),
    )


def _cross(first: Floats, second: Floats) -> Floats:
    lowest = min(first.min(), second.min())
    size = int(max(first.max(), second.max()) - lowest) + 1
    cells = ((first - lowest) * size + second - lowest).astype(int)
    return np.bincount(cells, minlength=size**2).reshape(size, size).astype(float)


def _kappa(tables: Floats, costs: Floats) -> Floats:
    by_chance = ((tables.sum(2) @ costs) * tables.sum(1)).sum(1) / tables.sum((1, 2))
    with np.errstate(invalid="ignore", divide="ignore"):
        kappas: Floats = 1 - (tables * costs).sum((1, 2)) / by_chance
    return kappas
