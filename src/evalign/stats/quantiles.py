"""Beta and Student quantiles in plain Python: importing SciPy would double a short run's time."""

from functools import lru_cache
from math import exp, lgamma, log, log1p, sqrt

ALPHA = 0.05
TAIL = ALPHA / 2
Z = 1.959963984540054


def beta_quantile(share: float, a: float, b: float) -> float:
    """Invert the beta distribution by Newton steps, bisecting where one leaves the bracket."""
    log_beta = lgamma(a) + lgamma(b) - lgamma(a + b)
    below, above, x = 0.0, 1.0, a / (a + b)
    for _ in range(200):
        if not 0 < x < 1:
            break
        front = exp(a * log(x) + b * log1p(-x) - log_beta)
        if x < (a + 1) / (a + b + 2):
            excess = front * _fraction(x, a, b) / a - share
        else:
            excess = 1 - front * _fraction(1 - x, b, a) / b - share
        below, above = (below, x) if excess > 0 else (x, above)
        step = excess * x * (1 - x) / front if front else 1.0
        if abs(step) < 1e-10 * min(x, 1 - x) or above - below < 1e-15:
            break
        x = x - step if below < x - step < above else (below + above) / 2
    return x


@lru_cache(maxsize=1024)
def t_critical(freedom: float) -> float:
    """Return how many standard errors a 95% Student interval reaches to each side."""
    share = beta_quantile(1 - ALPHA, 0.5, freedom / 2)
    return sqrt(freedom * share / (1 - share))


def _fraction(x: float, a: float, b: float) -> float:
    """Evaluate the incomplete beta function's continued fraction (DLMF 8.17.22, Lentz's method)."""
    value, upper, lower = 1.0, 1.0, 0.0
    for index in range(1, 20_000):
        m = index // 2
        top = -(a + m) * (a + b + m) if index % 2 else m * (b - m)
        term = top * x / ((a + index - 1) * (a + index))
        lower = 1 / (1 + term * lower or 1e-300)
        upper = 1 + term / upper or 1e-300
        value *= upper * lower
        if index % 2 and abs(upper * lower - 1) < 1e-14:
            break
    return 1 / value
