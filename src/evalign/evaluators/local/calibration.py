"""From a model's log-odds to an evaluator's scale."""

import math
from typing import NamedTuple

_DEFAULT_THRESHOLD = 2.5


class Calibration(NamedTuple):
    """Moves a model's log-odds so that even odds are where people's labels divide."""

    cut_off: float
    slope: float

    def apply(self, log_odds: float) -> float:
        return self.slope * (log_odds - self.cut_off)


def chance(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def one_to_five(log_odds: float) -> float:
    """Even odds land on the default threshold, which is not the middle of the scale."""
    lean = 2 * chance(log_odds) - 1
    room = 5 - _DEFAULT_THRESHOLD if lean > 0 else _DEFAULT_THRESHOLD - 1
    return round(_DEFAULT_THRESHOLD + lean * room, 4)
