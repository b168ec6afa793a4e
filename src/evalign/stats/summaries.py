"""Summaries with intervals: a mean, a pass rate, shares of labels, and pass@k over repeats."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from math import comb
from operator import eq
from typing import Any

from evalign.core.errors import InputError
from evalign.stats.inputs import (
    Groups,
    Values,
    check_lengths,
    group_list,
    is_missing,
    numbers,
    scored_rows,
    verdicts,
)
from evalign.stats.intervals import (
    Grouping,
    Interval,
    Weight,
    counts_interval,
    effective_counted,
    mean_of,
    rate_interval,
)

PassCheck = Callable[[Any], bool]


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary:
    """A column's mean, pass rate or shares of labels, each with its 95% interval.

    `total` counts all rows and `scored` those with a value. A figure is None if it is not known.

    Example:
        summary = stats.summarize([5, 4, None, 2], low=1, high=5)
        summary.mean, summary.interval, summary.mean_range
    """

    total: int
    scored: int
    mean: float | None = None
    interval: Interval | None = None
    mean_range: Interval | None = None
    """The lowest and highest mean that the unscored rows could bring about, if there are any."""
    passed: int | None = None
    pass_rate: float | None = None
    pass_interval: Interval | None = None
    pass_range: Interval | None = None
    """The pass rate if every unscored row failed, and if every one passed."""
    groups: int | None = None
    shares: dict[str, float | None] | None = None
    """For a column of labels, which has no mean: each label's share of the scored rows."""
    share_intervals: dict[str, Interval | None] | None = None

    def to_dict(self) -> dict[str, Any]:
        figures = asdict(self)
        if self.shares is None:
            del figures["shares"], figures["share_intervals"]
        return figures


def summarize_counts(
    counts: Mapping[float, int],
    total: int,
    *,
    low: float | None = None,
    high: float | None = None,
    passes: PassCheck | None = None,
) -> Summary:
    """Summarize scores from how often each one occurs.

    Args:
        counts: The number of rows with each score.
        total: The number of all rows, including those without a score.
        low: The lowest possible value, if the scale has one.
        high: The highest possible value, if the scale has one.
        passes: Tells whether a value passes. Without it there is no pass rate.

    Example:
        stats.summarize_counts({5: 40, 4: 35, 1: 20}, 100, low=1, high=5).interval
    """
    counts = {value: count for value, count in counts.items() if count}
    scored = sum(counts.values())
    if scored > total:
        raise InputError(f"{scored:,} scores cannot come from {total:,} rows.")
    return summarize_numbers(counts, total, low, high, passes, None)


def summarize(
    values: Values,
    *,
    low: float | None = None,
    high: float | None = None,
    passes: PassCheck | None = None,
    groups: Groups | None = None,
) -> Summary:
    """Return the mean and pass rate of some scores, with their intervals.

    Args:
        values: Each row's score, or None if it has none.
        low: The lowest possible value, if the scale has one.
        high: The highest possible value, if the scale has one.
        passes: Tells whether a value passes. Without it there is no pass rate.
        groups: Each row's group. The rows of one group count as one piece of evidence.

    Example:
        stats.summarize([5, 4, None, 2], low=1, high=5, passes=lambda score: score > 2.5).pass_rate
    """
    read = numbers(values, "values")
    scored, names = scored_rows(read, groups)
    grouping = None if names is None else Grouping.of(scored, names)
    return summarize_numbers(Counter(scored), len(read), low, high, passes, grouping)


def breakdown(
    values: Values,
    by: Iterable[Hashable],
    *,
    low: float | None = None,
    high: float | None = None,
    passes: PassCheck | None = None,
    groups: Groups | None = None,
) -> dict[Hashable, Summary]:
    """Summarize the rows of each category apart, in the order in which they first appear.

    Args:
        values: Each row's score, or None if it has none.
        by: Each row's category.
        low: The lowest possible value, if the scale has one.
        high: The highest possible value, if the scale has one.
        passes: Tells whether a value passes. Without it there is no pass rate.
        groups: Each row's group. The rows of one group count as one piece of evidence.

    Example:
        stats.breakdown([5, 4, 3, 2], by=["a", "a", "b", "b"], low=1, high=5)["a"].mean
    """
    read, labels = numbers(values, "values"), list(by)
    check_lengths(values=read, by=labels)
    names = group_list(groups, read)
    return {
        label: summarize(
            [read[row] for row in rows],
            low=low,
            high=high,
            passes=passes,
            groups=None if names is None else [names[row] for row in rows],
        )
        for label, rows in positions(labels).items()
    }


def positions(labels: Iterable[Hashable]) -> dict[Hashable, list[int]]:
    """Return the rows that hold each label; rows with none are under None."""
    found: dict[Hashable, list[int]] = defaultdict(list)
    for row, label in enumerate(labels):
        found[None if is_missing(label) else label].append(row)
    return dict(found)


def summarize_numbers(
    counts: Mapping[float, int],
    total: int,
    low: float | None,
    high: float | None,
    passes: PassCheck | None,
    grouping: Grouping | None,
) -> Summary:
    found = _pass_summary(counts, total, passes, grouping)
    if not (scored := found.scored):
        return found
    mean, unscored, mean_range = mean_of(counts), total - scored, None
    if unscored and low is not None and high is not None:
        mean_range = (
            (mean * scored + low * unscored) / total,
            (mean * scored + high * unscored) / total,
        )
    interval = counts_interval(counts, effective_counted(counts, grouping), low, high)
    return replace(found, mean=mean, interval=interval, mean_range=mean_range)


def summarize_labels(
    counts: Mapping[str, int],
    total: int,
    labels: Sequence[str],
    passes: PassCheck | None,
    grouping: Grouping | None,
) -> Summary:
    """Each of `labels` gets a share, also if no row has it."""
    found = _pass_summary(counts, total, passes, grouping)
    shares = {
        label: counts.get(label, 0) / found.scored if found.scored else None
        for label in (*labels, *counts)
    }
    intervals = {
        label: None if share is None else _interval(share, counts, grouping, partial(eq, label))
        for label, share in shares.items()
    }
    return replace(found, shares=shares, share_intervals=intervals)


def _pass_summary(
    counts: Mapping[Any, int], total: int, passes: PassCheck | None, grouping: Grouping | None
) -> Summary:
    scored, groups = sum(counts.values()), len(grouping.sizes) if grouping else None
    if not scored or not passes:
        return Summary(total=total, scored=scored, passed=0 if passes else None, groups=groups)
    passed, unscored = (
        sum(count for value, count in counts.items() if passes(value)),
        total - scored,
    )
    return Summary(
        total=total,
        scored=scored,
        passed=passed,
        pass_rate=passed / scored,
        pass_interval=_interval(passed / scored, counts, grouping, passes),
        pass_range=(passed / total, (passed + unscored) / total) if unscored else None,
        groups=groups,
    )


def _interval(
    rate: float, counts: Mapping[Any, int], grouping: Grouping | None, holds: Weight
) -> Interval | None:
    rows = effective_counted(counts, grouping, holds)
    return rate_interval(rate, rows) if rows else None


def pass_at_k(cases: Iterable[Values], k: int, *, groups: Groups | None = None) -> Summary:
    """Estimate pass@k, the chance that at least one of k tries passes (Chen et al., 2021).

    The chance is the summary's `mean`. A case with fewer than k measured runs is unscored.

    Args:
        cases: For each case, whether each of its runs passed, or None if it was not measured.
        k: The number of tries.
        groups: Each case's group. The cases of one group count as one piece of evidence.

    Example:
        stats.pass_at_k([[True, False, True], [False, False, True]], 2).mean
    """
    return _over_cases(
        cases, k, lambda runs, passed: 1 - comb(runs - passed, k) / comb(runs, k), groups
    )


def pass_hat_k(cases: Iterable[Values], k: int, *, groups: Groups | None = None) -> Summary:
    """Estimate pass^k, the chance that all of k tries pass (Yao et al., 2024).

    The chance is the summary's `mean`. A case with fewer than k measured runs is unscored.

    Args:
        cases: For each case, whether each of its runs passed, or None if it was not measured.
        k: The number of tries.
        groups: Each case's group. The cases of one group count as one piece of evidence.

    Example:
        stats.pass_hat_k([[True, False, True], [False, False, True]], 2).mean
    """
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
