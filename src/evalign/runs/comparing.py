"""Comparing scored versions that are in memory, row by row."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from evalign import stats
from evalign.core.errors import InputError
from evalign.core.text import shorten
from evalign.runs.comparison_results import (
    ColumnComparison,
    ComparisonReport,
    Contrast,
    Pairing,
    Reliability,
)
from evalign.runs.measures import Measure, likely_scale
from evalign.runs.slices import slices

Rows = dict[str, int]
"""The first row of each key."""


@dataclass(frozen=True, slots=True)
class Version:
    name: str
    keys: Sequence[str | None]
    measures: Mapping[str, Measure]


@dataclass(frozen=True, slots=True)
class _Side:
    """One version's column, lined up with the keys that are compared."""

    name: str
    measure: Measure
    values: list[float | None]
    runs: list[list[float]]
    """The scored repeats of each case; empty where the version has no repeats."""
    errors: int


def compare_versions(
    versions: Sequence[Version],
    *,
    paired_by: str,
    lower_is_better: Collection[str] = (),
    groups: Sequence[str | None] | None = None,
    by: tuple[str, Sequence[str | None]] | None = None,
    repeats: bool = False,
) -> ComparisonReport:
    """Compare each measure of each version with the first version's.

    `groups` and the cells of `by` follow the first version's rows. With `repeats`, rows that
    share a key are runs of one case, and are averaged first.
    """
    base, *others = versions
    base_rows = _rows_by_key(base, paired_by, repeats)
    comparisons, pairings = [], []
    for other in others:
        other_rows = _rows_by_key(other, paired_by, repeats)
        keys = [key for key in base_rows if key in other_rows]
        if not keys:
            raise InputError(
                f"{base.name} and {other.name} have no key in common in {paired_by}: one has "
                f"{_examples(base_rows)} and the other {_examples(other_rows)}. Use --key to name "
                "a column that identifies a case in both."
            )
        lonely = _unpaired(base, base_rows, other_rows), _unpaired(other, other_rows, base_rows)
        partners = {key: (base_rows[key], other_rows[key]) for key in keys}
        pairings.append(Pairing(base.name, other.name, len(keys), *lonely, partners))
        before, after = ([rows[key] for key in keys] for rows in (base_rows, other_rows))
        case_groups = None if groups is None else [groups[row] for row in before]
        parts = slices(by[0], [by[1][row] for row in before]) if by else {}
        for column in base.measures:
            sides = _side(base, column, before, repeats), _side(other, column, after, repeats)
            comparisons.append(_compare(sides, keys, column in lower_is_better, case_groups, parts))
    _correct(comparisons)
    return ComparisonReport(
        comparisons=comparisons,
        pairings=pairings,
        paired_by=paired_by,
        by=by[0] if by else None,
        notes=[note for entry in comparisons for note in _constant_note(entry)],
    )


def _rows_by_key(version: Version, paired_by: str, repeats: bool) -> Rows:
    found: Rows = {}
    for row, key in enumerate(version.keys):
        if key is not None and (first := found.setdefault(key, row)) != row and not repeats:
            raise InputError(
                f"{version.name}: the key '{shorten(key, 40)}' is repeated in {paired_by} (rows "
                f"{first + 1:,} and {row + 1:,}). Name more columns with --key so that each row "
                "is unique, or pass --repeats if these are runs of one case, to be averaged."
            )
    if not found:
        raise InputError(f"{version.name}: the key {paired_by} is empty in every row.")
    return found


def _side(version: Version, column: str, rows: list[int], repeats: bool) -> _Side:
    measure = version.measures[column]
    paired = {version.keys[row] for row in rows} if measure.errors else set()
    errors = sum(version.keys[row] in paired for row in measure.errors)
    if not repeats:
        return _Side(version.name, measure, [measure.values[row] for row in rows], [], errors)
    scored: dict[str | None, list[float]] = defaultdict(list)
    for key, value in zip(version.keys, measure.values, strict=True):
        if value is not None:
            scored[key].append(value)
    runs = [scored[version.keys[row]] for row in rows]
    means = [fmean(own) if own else None for own in runs]
    return _Side(version.name, measure, means, runs, errors)


def _unpaired(version: Version, own: Rows, partners: Rows) -> list[str]:
    keyless = [f"(row {row} has no key)" for row, key in enumerate(version.keys, 1) if key is None]
    return [key for key in own if key not in partners] + keyless


def _examples(rows: Rows) -> str:
    return ", ".join(f"'{shorten(key, 30)}'" for key in list(rows)[:3])


def _compare(
    sides: tuple[_Side, _Side],
    keys: list[str],
    lower_is_better: bool,
    groups: list[str | None] | None,
    parts: Mapping[str, list[int]],
) -> ColumnComparison:
    base, other = sides
    before, after = base.values, other.values
    seen = {value for side in sides for value in side.measure.values if value is not None}
    are_passes = seen <= {0, 1}
    low: float | None = None
    high: float | None = None
    if base.measure.scale and other.measure.scale:
        low, high = base.measure.scale.low, base.measure.scale.high
    elif are_passes:
        low, high = 0, 1

    # A guess at the scale keeps each version's own interval sensible. No verdict rests on it.
    start, end = likely_scale(seen) if low is None else (low, high)

    def contrast(cases: Sequence[int]) -> Contrast:
        first, second = [before[case] for case in cases], [after[case] for case in cases]
        names = None if groups is None else [groups[case] for case in cases]

        def level(own: list[float | None], twin: list[float | None]) -> stats.Summary:
            shared = [None if b is None else a for a, b in zip(own, twin, strict=True)]
            return stats.summarize(shared, low=start, high=end, groups=names)

        comparison = stats.compare(
            first, second, lower_is_better=lower_is_better, groups=names, low=low, high=high
        )
        return Contrast(comparison, level(first, second), level(second, first))

    overall = contrast(range(len(keys)))
    if not overall.comparison.n:
        raise InputError(
            f"No row has a value for '{base.measure.name}' in both {base.name} and {other.name}. "
            "Score the same rows in each."
        )
    return ColumnComparison(
        column=base.measure.name,
        base=base.name,
        other=other.name,
        overall=overall,
        keys=keys,
        base_values=before,
        other_values=after,
        breakdown={label: contrast(cases) for label, cases in parts.items()},
        reliability=_reliability(sides) if base.runs and are_passes and not lower_is_better else [],
        errors=base.errors + other.errors,
    )


def _reliability(sides: tuple[_Side, _Side]) -> list[Reliability]:
    k = min(Counter(map(len, side.runs)).most_common(1)[0][0] for side in sides)
    if k < 2:
        return []
    return [
        Reliability(side.name, k, stats.pass_at_k(side.runs, k), stats.pass_hat_k(side.runs, k))
        for side in sides
    ]


def _correct(entries: Sequence[ColumnComparison]) -> None:
    """Correct the headline verdicts together, and apart from them all those of the breakdown."""
    headlines = [entry.overall for entry in entries]
    for family in (headlines, [part for entry in entries for part in entry.breakdown.values()]):
        for own, adjusted in zip(family, stats.adjust(c.comparison for c in family), strict=True):
            own.comparison = adjusted


def _constant_note(entry: ColumnComparison) -> list[str]:
    values = {*entry.base_values, *entry.other_values} - {None}
    if len(values) > 1:
        return []
    return [
        f"'{entry.column}' is constant: it is {values.pop():g} in every row of {entry.base} and "
        f"{entry.other}, so it cannot tell them apart."
    ]
