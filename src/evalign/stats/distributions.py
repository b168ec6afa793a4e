"""The beta distribution, and Student's t and the binomial, which are computed from it.

Importing SciPy for them would double a short run's time.
"""

from collections.abc import Callable
from functools import lru_cache
from math import exp, lgamma, log, log1p, sqrt
from typing import Any

ALPHA = 0.05
TAIL = ALPHA / 2
Z = 1.959963984540054

Curve = Callable[[float], tuple[float, float]]
"""Gives a distribution's mass below a point, and its density there."""


def quantile(curve: Curve, share: float, guess: float, low: float, high: float) -> float:
    """Invert a distribution by Newton steps, bisecting where one leaves the bracket."""
    below, above, x = low, high, guess
    for _ in range(200):
        if not low < x < high:
            break
        mass, density = curve(x)
        below, above = (below, x) if mass > share else (x, above)
        step = (mass - share) / density if density else high - low
        if abs(step) < 1e-10 * min(x - low, high - x) or above - below < 1e-15:
            break
        x = x - step if below < x - step < above else (below + above) / 2
    return x


def beta_quantile(share: float, a: float, b: float) -> float:
    return quantile(lambda x: _beta_curve(x, a, b), share, a / (a + b), 0.0, 1.0)


@lru_cache(maxsize=1024)
def t_critical(freedom: float, alpha: float = ALPHA) -> float:
    """Return how many standard errors a Student interval reaches to each side."""
    x = beta_quantile(alpha, freedom / 2, 0.5)
    return sqrt(freedom * (1 - x) / x)


def t_p_value(t: float, freedom: float) -> float:
    """Return the chance of a Student statistic this far from 0, on either side."""
    return _beta_curve(freedom / (freedom + t * t), freedom / 2, 0.5)[0]


def sign_p_value(ups: int, downs: int) -> float:
    """Return the chance that tosses of a fair coin split at least this unevenly."""
    if abs(ups - downs) <= 1:
        return 1.0
    return 2 * _beta_curve(0.5, max(ups, downs), min(ups, downs) + 1)[0]


def log_beta(a: float, b: float) -> float:
    return lgamma(a) + lgamma(b) - lgamma(a + b)


def beta_fraction(x: Any, a: float, b: float, largest: Callable[[Any], float] = float) -> Any:
    """Return the beta's mass below x, divided by x(1 - x) times its density there.

    This is the continued fraction of DLMF 8.17.22, by Lentz's method. It converges quickly for x
    below (a + 1) / (a + b + 2). An array of points needs `largest`, to find its largest item.
    """
    value, upper, lower = a, 1.0, 0.0
    for index in range(1, 20_000):
        m = index // 2
        top = -(a + m) * (a + b + m) if index % 2 else m * (b - m)
        term = x * (top / ((a + index - 1) * (a + index)))
        lower = 1 / (1 + term * lower + 1e-300)
        upper = 1 + term / upper + 1e-300
        factor = upper * lower
        value = value * factor
        if index % 2 and largest(abs(factor - 1)) < 1e-14:
            break
    return 1 / value


def _beta_curve(x: float, a: float, b: float) -> tuple[float, float]:
    if not 0 < x < 1:
        return float(x > 0), 0.0
    front = exp(a * log(x) + b * log1p(-x) - log_beta(a, b))
    if x < (a + 1) / (a + b + 2):
        mass = front * beta_fraction(x, a, b)
    else:
        mass = 1 - front * beta_fraction(1 - x, b, a)
    return mass, front / (x * (1 - x))
