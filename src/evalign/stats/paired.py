"""Tests on paired differences. Each one's interval leaves out 0 exactly when its p is small."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import fsum, lgamma, log, prod, sqrt
from statistics import NormalDist

import numpy as np

from evalign.stats import distributions
from evalign.stats.association import Floats
from evalign.stats.clusters import Grouping
from evalign.stats.distributions import beta_fraction, beta_quantile
from evalign.stats.intervals import Interval

_MOST_SIGN_PATTERNS = 1 << 15
_GRID_POINTS = 321
_OFF_GRID = 1e-8  # the mass left out at each end


@dataclass(frozen=True, slots=True)
class PassTest:
    """The exact McNemar test: only the cases whose outcome changed carry evidence."""

    gained: int
    lost: int
    cases: int

    @property
    def p_value(self) -> float:
        return distributions.sign_p_value(self.gained, self.lost)

    @property
    def error(self) -> float:
        net = self.gained - self.lost
        return sqrt(self.gained + self.lost - net**2 / self.cases) / self.cases

    def interval(self, alpha: float) -> Interval:
        return (
            _least_gain(self.gained, self.lost, self.cases, alpha / 2),
            -_least_gain(self.lost, self.gained, self.cases, alpha / 2),
        )


@dataclass(frozen=True, slots=True)
class ScoreTest:
    """The paired t test, held back by the exact sign-flip test where few cases changed."""

    mean: float
    error: float
    freedom: float
    units: int
    """The independent cases, or groups of cases."""
    exact_p: float
    spread: float
    """How far one case could move."""
    largest: float
    """How far one case did move."""

    @property
    def p_value(self) -> float:
        if not self.error:
            return self.exact_p
        return max(distributions.t_p_value(self.mean / self.error, self.freedom), self.exact_p)

    def interval(self, alpha: float) -> Interval | None:
        # This share of cases could behave in some other way and still not have been met.
        unseen = 1 - (alpha / 2) ** (1 / self.units)
        if not self.error:
            reach = unseen * (2 * abs(self.mean) or self.spread)
        elif (reach := self._critical(alpha) * self.error) > abs(self.mean):
            reach = max(reach, unseen * self.largest)
        elif self.exact_p >= alpha:
            reach = abs(self.mean) * self._critical(alpha) / self._critical(min(self.exact_p, 0.5))
        return (self.mean - reach, self.mean + reach) if reach else None

    def _critical(self, alpha: float) -> float:
        return distributions.t_critical(self.freedom, alpha)


def score_test(
    changes: Floats, groups: Sequence[Hashable] | None, spread: float
) -> ScoreTest | None:
    """Return None where there are not two independent cases or groups."""
    if len(changes) < 2:
        return None
    mean = fsum(changes) / len(changes)
    if groups is None:
        totals, freedom = changes, len(changes) - 1.0
        error = float(changes.std(ddof=1)) / sqrt(len(changes))
    elif clusters := Grouping.of(changes.tolist(), groups).clusters():
        totals, freedom = np.array(clusters.totals), clusters.freedom
        error = sqrt(clusters.variance)
    else:
        return None
    largest = float(np.abs(changes).max())
    noise = 1e-10 * largest  # what rounding leaves of an exact zero
    mean, error = (value if abs(value) > noise else 0.0 for value in (mean, error))
    if not error:
        exact_p = 2.0 ** (1 - len(totals)) if mean else 1.0
    else:
        exact_p = _sign_flip_p(totals[np.abs(totals) > noise])
    return ScoreTest(mean, error, freedom, len(totals), exact_p, spread, largest)


def _sign_flip_p(changes: Floats) -> float:
    """Return how often random signs give a total this far from 0.

    With too many patterns to count the answer is 0, which leaves the decision to the t test; it
    is accurate by then.
    """
    if not len(changes):
        return 1.0
    changes = changes / np.abs(changes).max()
    sizes, counts = np.unique(np.abs(changes).round(10), return_counts=True)
    if len(sizes) >= _MOST_SIGN_PATTERNS.bit_length():
        return 0.0
    if prod(int(count) + 1 for count in counts) > _MOST_SIGN_PATTERNS:
        return 0.0
    totals, chances = np.zeros(1), np.ones(1)
    for size, count in zip(sizes, counts, strict=True):
        ups = np.arange(count + 1)
        log_factorials = np.array([lgamma(up + 1) for up in range(count + 1)])
        totals = np.add.outer(totals, size * (2 * ups - count)).ravel()
        chances = np.outer(chances, _weights(-log_factorials - log_factorials[::-1])).ravel()
    as_far = np.abs(totals) >= abs(changes.sum()) - 1e-10 * len(changes)
    return min(float(chances[as_far].sum()), 1.0)


@lru_cache(maxsize=4096)
def _least_gain(gained: int, lost: int, cases: int, tail: float) -> float:
    """Return the lower bound of a change in pass rate.

    It is a quantile of gained - lost under Dirichlet(gained, lost + 1, unchanged) shares, whose
    mass below 0 is McNemar's one-sided p. The share that changed is integrated on a grid.
    """
    if not gained:
        return -1.0 if lost == cases else beta_quantile(tail, cases - lost, lost + 1) - 1
    shares, weights = _changed_shares(gained + lost, cases)

    def curve(gain: float) -> tuple[float, float]:
        masses, densities = _beta_curves((1 + gain / shares) / 2, gained, lost + 1)
        return float(masses @ weights), float(densities / shares @ weights) / 2

    mean = (gained - lost - 1) / (cases + 1)
    variance = ((gained + lost + 1) / (cases + 1) - mean**2) / (cases + 2)
    guess = max(mean + NormalDist().inv_cdf(tail) * sqrt(variance), (mean - 1) / 2)
    return distributions.quantile(curve, tail, guess, -1.0, 1.0)


def _changed_shares(changed: int, cases: int) -> tuple[Floats, Floats]:
    """Return a grid, even in log-odds, of the share of cases that change, and its weights."""
    if changed == cases:
        return np.ones(1), np.ones(1)
    a, b = changed + 1, cases - changed
    least, least_unchanged = beta_quantile(_OFF_GRID, a, b), beta_quantile(_OFF_GRID, b, a)
    odds = np.linspace(-log(1 / least - 1), log(1 / least_unchanged - 1), _GRID_POINTS)
    shares = 1 / (1 + np.exp(-odds))
    return shares, _weights((a + b) * np.log(shares) - b * odds)


def _beta_curves(points: Floats, a: int, b: int) -> tuple[Floats, Floats]:
    """Return the beta's mass below each point, and its density there."""
    masses, densities = (points >= 1).astype(float), np.zeros(len(points))
    inside = (points > 0) & (points < 1)
    x = points[inside]
    front = np.exp(a * np.log(x) + b * np.log1p(-x) - distributions.log_beta(a, b))
    low, mass = x < (a + 1) / (a + b + 2), np.empty(len(x))
    if low.any():
        mass[low] = front[low] * beta_fraction(x[low], a, b, np.ndarray.max)
    if (high := ~low).any():
        mass[high] = 1 - front[high] * beta_fraction(1 - x[high], b, a, np.ndarray.max)
    masses[inside], densities[inside] = mass, front / (x * (1 - x))
    return masses, densities


def _weights(logs: Floats) -> Floats:
    weights: Floats = np.exp(logs - logs.max())
    return weights / float(weights.sum())
