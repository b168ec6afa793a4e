"""What repeated runs of the same cases say about reliability."""

from collections.abc import Callable, Iterable
from math import comb

from evalign.core.errors import InputError
from evalign.stats.inputs import Groups, Values, verdicts
from evalign.stats.summaries import Summary, summarize


def pass_at_k(cases: Iterable[Values], k: int, *, groups: Groups | None = None) -> Summary:
    """Estimate the chance that at least one of k tries passes (Chen et al., 2021).

    Each case is the passes of its runs, with None for a run that could not be measured. The
    chance is the summary's mean; a case with fewer than k measured runs is unscored. Cases
    that share one of `groups` count as one piece of evidence.
    """
    return _over_cases(
        cases, k, lambda runs, passed: 1 - comb(runs - passed, k) / comb(runs, k), groups
    )


def pass_hat_k(cases: Iterable[Values], k: int, *, groups: Groups | None = None) -> Summary:
    """Estimate pass^k, the chance that all of k tries pass (Yao et al., 2024); see `pass_at_k`."""
    return _over_cases(cases, k, lambda runs, passed: comb(passed, k) / comb(runs, k), groups)


def _over_cases(
    cases: Iterable[Values], k: int, chance: Callable[[int, int], float], groups: Groups | None
) -> Summary:
    if k < 1:
        raise InputError(f"k is a number of tries, so it must be at least 1, not {k}.")
    chances = []
    for number, case in enumerate(cases, 1):
        if not isinstance(case, Iterable):
            raise InputError("Give a list of passes for each case, such as [[True, False], ...].")
        runs = [run for run in verdicts(case, f"case {number}") if run is not None]
        chances.append(chance(len(runs), runs.count(1)) if len(runs) >= k else None)
    return summarize(chances, low=0, high=1, groups=groups)
