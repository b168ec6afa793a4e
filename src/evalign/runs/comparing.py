"""Comparing scored versions that are in memory, row by row."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from math import fsum

from evalign import stats
from evalign.core.errors import InputError
from evalign.core.text import counted, shorten
from evalign.runs.comparison_results import (
    ColumnComparison,
    ComparisonReport,
    Pairing,
    Reliability,
)
from evalign.runs.measures import Measure
from evalign.runs.slices import slices

Rows = dict[str, list[int]]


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
    rows: list[list[int]]

    def runs(self) -> list[list[float]]:
        values = self.measure.values
        return [[value for row in rows if (value := values[row]) is not None] for rows in self.rows]

    def means(self) -> list[float | None]:
        if all(len(rows) == 1 for rows in self.rows):
            return [self.measure.values[rows[0]] for rows in self.rows]
        return [fsum(runs) / len(runs) if runs else None for runs in self.runs()]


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
        pairings.append(Pairing(base.name, other.name, len(keys), *lonely))
        before, after = ([rows[key] for key in keys] for rows in (base_rows, other_rows))
        case_groups = None if groups is None else [groups[rows[0]] for rows in before]
        parts = slices(by[0], [by[1][rows[0]] for rows in before]) if by else {}
        for column, measure in base.measures.items():
            sides = (
                _Side(base.name, measure, before),
                _Side(other.name, other.measures[column], after),
            )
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
        if key is not None:
            found.setdefault(key, []).append(row)
    if not found:
        raise InputError(f"{version.name}: the key {paired_by} is empty in every row.")
    repeated = [] if repeats else [key for key, rows in found.items() if len(rows) > 1]
    if repeated:
        first, second, *_ = found[repeated[0]]
        raise InputError(
            f"{version.name}: the key '{shorten(repeated[0], 40)}' is repeated in {paired_by} "
            f"(rows {first + 1:,} and {second + 1:,}; {counted(len(repeated), 'repeated key')} in "
            "all). Name more columns with --key so that each row is unique, or pass --repeats if "
            "these are runs of one case, to be averaged."
        )
    return found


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
    before, after = base.means(), other.means()
    are_passes = {*base.measure.values, *other.measure.values} <= {None, 0, 1}
    low: float | None = None
    high: float | None = None
    if base.measure.scale and other.measure.scale:
        low, high = base.measure.scale.low, base.measure.scale.high
    elif are_passes:
        low, high = 0, 1

    def compare(cases: Sequence[int]) -> stats.Comparison:
        return stats.compare(
            [before[case] for case in cases],
            [after[case] for case in cases],
            lower_is_better=lower_is_better,
            groups=None if groups is None else [groups[case] for case in cases],
            low=low,
            high=high,
        )

    def summarize(own: list[float | None], partner: list[float | None]) -> stats.Summary:
        shared = [None if twin is None else value for value, twin in zip(own, partner, strict=True)]
        return stats.summarize(shared, low=low, high=high, groups=groups)

    comparison = compare(range(len(keys)))
    if not comparison.n:
        raise InputError(
            f"No row has a value for '{base.measure.name}' in both {base.name} and {other.name}. "
            "Score the same rows in each."
        )
    return ColumnComparison(
        column=base.measure.name,
        base=base.name,
        other=other.name,
        comparison=comparison,
        base_summary=summarize(before, after),
        other_summary=summarize(after, before),
        keys=keys,
        base_values=before,
        other_values=after,
        breakdown={label: compare(cases) for label, cases in parts.items()},
        reliability=_reliability(sides) if are_passes and not lower_is_better else [],
    )


def _reliability(sides: tuple[_Side, _Side]) -> list[Reliability]:
    k = min(Counter(map(len, side.rows)).most_common(1)[0][0] for side in sides)
    if k < 2:
        return []
    return [
        Reliability(side.name, k, stats.pass_at_k(side.runs(), k), stats.pass_hat_k(side.runs(), k))
        for side in sides
    ]


def _correct(entries: Sequence[ColumnComparison]) -> None:
    """Correct the headline verdicts together, and apart from them all those of the breakdown."""
    headlines = stats.adjust(entry.comparison for entry in entries)
    parts = iter(stats.adjust(part for entry in entries for part in entry.breakdown.values()))
    for entry, headline in zip(entries, headlines, strict=True):
        entry.comparison = headline
        entry.breakdown = {label: next(parts) for label in entry.breakdown}


def _constant_note(entry: ColumnComparison) -> list[str]:
    values = {*entry.base_values, *entry.other_values} - {None}
    if len(values) > 1:
        return []
    return [
        f"'{entry.column}' is constant: it is {values.pop():g} in every row of {entry.base} and "
        f"{entry.other}, so it cannot tell them apart."
    ]
