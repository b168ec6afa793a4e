"""The pass mark on a judge's scores that fits human verdicts best."""

from dataclasses import dataclass

import numpy as np

from evalign.stats.association import Floats, Names, is_constant, ranks

_FOLDS = 10
_FEWEST_OF_A_KIND = 5


@dataclass(frozen=True, slots=True)
class BestThreshold:
    rule: str
    """As it is written in a config file or option, such as "> 0.62"."""
    value: float
    lower_passes: bool
    balanced_accuracy: float
    """The mean of the true-positive and true-negative rates, on rows held out of the fitting."""


def best_threshold(
    scores: Floats, good: Floats, groups: Names
) -> tuple[BestThreshold, Floats] | None:
    """Fit a threshold, and give each row the verdict of one that was fitted without that row.

    A group's rows are held out together. None means too few good or bad rows to learn from.
    """
    if min(good.sum(), len(good) - good.sum()) < _FEWEST_OF_A_KIND or is_constant(scores):
        return None
    folds = _folds(good, groups)
    held_out = np.zeros(len(scores))
    for fold in np.unique(folds):
        out = folds == fold
        if is_constant(good[~out]):
            return None
        value, lower_passes = _fit(scores[~out], good[~out])
        held_out[out] = scores[out] < value if lower_passes else scores[out] > value
    value, lower_passes = _fit(scores, good)
    accuracy = float(held_out[good == 1].mean() + 1 - held_out[good == 0].mean()) / 2
    rule = f"{'<' if lower_passes else '>'} {np.format_float_positional(value, trim='-')}"
    return BestThreshold(rule, value, lower_passes, accuracy), held_out


def _folds(good: Floats, groups: Names) -> Floats:
    """Deal rows out at random but the same each time, so that each fold has its share of good."""
    generator = np.random.default_rng(0)
    if groups is None:
        order = np.lexsort((generator.random(len(good)), good))
        return (order.argsort() % _FOLDS).astype(float)
    numbers = {name: number for number, name in enumerate(dict.fromkeys(groups))}
    dealt = generator.permutation(len(numbers)) % _FOLDS
    return dealt[[numbers[name] for name in groups]].astype(float)


def _fit(scores: Floats, good: Floats) -> tuple[float, bool]:
    levels, level = np.unique(scores, return_inverse=True)
    if len(levels) == 1:
        return float(levels[0]), False
    lower_passes = bool(ranks(scores)[good == 1].mean() < 0.5)
    weights = np.where(good == 1, -1 / good.sum(), 1 / (len(good) - good.sum()))
    gains = np.bincount(level, weights).cumsum()[:-1]
    cut = int(gains.argmin() if lower_passes else gains.argmax())
    return _plainest_between(float(levels[cut]), float(levels[cut + 1])), lower_passes


def _plainest_between(below: float, above: float) -> float:
    middle = (below + above) / 2
    return next((near for d in range(17) if below < (near := round(middle, d)) < above), middle)
