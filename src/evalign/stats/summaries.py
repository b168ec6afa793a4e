"""One column's mean and pass rate, with how far each can be trusted."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from evalign.core.errors import InputError
from evalign.stats.clusters import effective_rows
from evalign.stats.inputs import (
    Groups,
    Values,
    check_lengths,
    group_list,
    is_missing,
    numbers,
    scored_rows,
)
from evalign.stats.intervals import Interval, counts_interval, mean_of, rate_interval

Passes = Callable[[float], bool]


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary:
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

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def summarize_counts(
    counts: Mapping[float, int],
    total: int,
    *,
    low: float | None = None,
    high: float | None = None,
    passes: Passes | None = None,
) -> Summary:
    """Summarize a histogram of scores. `total` counts the unscored rows too."""
    counts = {value: count for value, count in counts.items() if count}
    scored = sum(counts.values())
    if scored > total:
        raise InputError(f"{scored:,} scores cannot come from {total:,} rows.")
    rows = scored if scored > 1 else 0
    return _summary(counts, total, low, high, passes, rows, rows)


def summarize(
    values: Values,
    *,
    low: float | None = None,
    high: float | None = None,
    passes: Passes | None = None,
    groups: Groups | None = None,
) -> Summary:
    """Summarize scores, with None for an unscored row. Rows of one group are clustered."""
    read = numbers(values, "values")
    scored, names = scored_rows(read, groups)
    counts = Counter(scored)
    if names is None:
        return summarize_counts(counts, len(read), low=low, high=high, passes=passes)
    mean_rows = effective_rows(scored, names)
    pass_rows = effective_rows([float(passes(value)) for value in scored], names) if passes else 0
    return _summary(counts, len(read), low, high, passes, mean_rows, pass_rows, len(set(names)))


def breakdown(
    values: Values,
    by: Iterable[Hashable],
    *,
    low: float | None = None,
    high: float | None = None,
    passes: Passes | None = None,
    groups: Groups | None = None,
) -> dict[Hashable, Summary]:
    """Summarize the rows that share each value of `by`, in order of first appearance."""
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


def _summary(
    counts: Mapping[float, int],
    total: int,
    low: float | None,
    high: float | None,
    passes: Passes | None,
    mean_rows: float,
    pass_rows: float,
    groups: int | None = None,
) -> Summary:
    scored = sum(counts.values())
    if not scored:
        return Summary(total=total, scored=0, passed=0 if passes else None, groups=groups)
    mean, unscored = mean_of(counts), total - scored
    mean_range = passed = pass_rate = pass_interval = pass_range = None
    if unscored and low is not None and high is not None:
        mean_range = (
            (mean * scored + low * unscored) / total,
            (mean * scored + high * unscored) / total,
        )
    if passes:
        passed = sum(count for value, count in counts.items() if passes(value))
        pass_rate = passed / scored
        pass_interval = rate_interval(pass_rate, pass_rows) if pass_rows else None
        pass_range = (passed / total, (passed + unscored) / total) if unscored else None
    return Summary(
        total=total,
        scored=scored,
        mean=mean,
        interval=counts_interval(counts, mean_rows, low, high),
        mean_range=mean_range,
        passed=passed,
        pass_rate=pass_rate,
        pass_interval=pass_interval,
        pass_range=pass_range,
        groups=groups,
    )
