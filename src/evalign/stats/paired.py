"""Tests on paired differences. Each one's interval leaves out 0 exactly when its p is small."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import fsum, prod, sqrt

import numpy as np
from numpy.typing import NDArray
from scipy import special

from evalign.stats.clusters import cluster
from evalign.stats.intervals import Interval

Floats = NDArray[np.float64]

_MOST_SIGN_PATTERNS = 1 << 15
_NORMAL_SCORES = np.linspace(-5, 5, 161)
_NORMAL_WEIGHTS = special.softmax(-(_NORMAL_SCORES**2) / 2)


@dataclass(frozen=True, slots=True)
class PassTest:
    """The exact McNemar test: only the cases whose outcome changed carry evidence."""

    gained: int
    lost: int
    cases: int

    @property
    def p_value(self) -> float:
        changed = self.gained + self.lost
        return min(2 * float(special.bdtr(min(self.gained, self.lost), changed, 0.5)), 1.0)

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
        student_p = 2 * float(special.stdtr(self.freedom, -abs(self.mean) / self.error))
        return max(student_p, self.exact_p)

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
        return -float(special.stdtrit(self.freedom, alpha / 2))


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
    elif clusters := cluster(changes.tolist(), groups):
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
        ways = -special.gammaln(ups + 1) - special.gammaln(count - ups + 1)
        totals = np.add.outer(totals, size * (2 * ups - count)).ravel()
        chances = np.outer(chances, special.softmax(ways)).ravel()
    as_far = np.abs(totals) >= abs(changes.sum()) - 1e-10 * len(changes)
    return min(float(chances[as_far].sum()), 1.0)


@lru_cache(maxsize=4096)
def _least_gain(gained: int, lost: int, cases: int, tail: float) -> float:
    """Return the lower bound of a change in pass rate.

    It is a quantile of gained - lost under Dirichlet(gained, lost + 1, unchanged) shares, whose
    mass below 0 is McNemar's one-sided p. The share that changed is integrated on a grid.
    """
    changed = gained + lost
    if not gained:
        return -1.0 if lost == cases else -float(special.betainccinv(lost + 1, cases - lost, tail))
    shares = np.ones_like(_NORMAL_SCORES)
    if changed < cases:
        shares = special.betaincinv(changed + 1, cases - changed, special.ndtr(_NORMAL_SCORES))
    below, above = -1.0, 1.0
    for _ in range(34):
        middle = (below + above) / 2
        chances = special.betainc(gained, lost + 1, np.clip((1 + middle / shares) / 2, 0, 1))
        below, above = (middle, above) if chances @ _NORMAL_WEIGHTS < tail else (below, middle)
    return (below + above) / 2
