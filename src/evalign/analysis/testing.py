"""The statistics of a test run. They name no case, so a validation set can show them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING, Any, Literal

from evalign import stats
from evalign.analysis.changes import SMALLEST_CHANGE
from evalign.runs.testing.records import Attempts, CaseRecord, mean
from evalign.stats import Summary

if TYPE_CHECKING:
    from evalign.stats import Comparison

Measure = Literal["passes", "alignment", "distance"]
Verdict = Literal["better", "worse", "cannot_tell"]


@dataclass(frozen=True, kw_only=True)
class VersionComparison:
    base: str
    other: str
    verdict: Verdict
    measures: dict[Measure, dict[str, Any]]
    """Each paired test that was made, as `stats.Comparison.to_dict()` gives it."""
    note: str = ""


def compare_versions(
    cases: Sequence[CaseRecord], base: str, others: Sequence[str]
) -> list[VersionComparison]:
    """Compare on passes first and on distance second, correcting for all the tests made."""
    tests = {
        (other, measure): found
        for other in others
        for measure, found in _paired_tests(cases, base, other).items()
    }
    # A test in which nothing changed cannot raise a false alarm, so it costs the others nothing.
    live = {key: found for key, found in tests.items() if found.improved or found.regressed}
    if live:
        tests |= zip(live, stats.adjust(live.values()), strict=True)
    return [
        _conclude(base, other, {m: found for (name, m), found in tests.items() if name == other})
        for other in others
    ]


def _paired_tests(
    cases: Sequence[CaseRecord], base: str, other: str
) -> dict[Measure, "Comparison"]:
    pairs = [(case.versions[base], case.versions[other]) for case in cases]
    tests: dict[Measure, Comparison] = {
        "passes": stats.compare([a.ok for a, _ in pairs], [b.ok for _, b in pairs], low=0, high=1)
    }
    aligns = stats.compare(
        [a.aligns for a, _ in pairs], [b.aligns for _, b in pairs], low=0, high=1
    )
    repeats_passes = all(a.aligns == a.ok and b.aligns == b.ok for a, b in pairs)
    if (aligns.improved or aligns.regressed) and not repeats_passes:
        tests["alignment"] = aligns

    both = [
        (a.distance, b.distance if abs(a.distance - b.distance) >= SMALLEST_CHANGE else a.distance)
        for a, b in pairs
        if a.distance is not None and b.distance is not None
    ]
    if any(before or after for before, after in both):
        before, after = zip(*both, strict=True)
        # The open scale keeps distances that happen to be 0 or 1 from being read as passes.
        tests["distance"] = stats.compare(before, after, lower_is_better=True, low=-inf)
    return tests


def _conclude(base: str, other: str, tests: dict[Measure, "Comparison"]) -> VersionComparison:
    decided = [(measure, test) for measure, test in tests.items() if test.verdict != "cannot_tell"]
    verdict: Verdict = decided[0][1].verdict if decided else "cannot_tell"
    note = ""
    loses_cases = any(
        (test.difference or 0) < 0 for measure, test in tests.items() if measure != "distance"
    )
    if verdict == "better" and decided[0][0] != "passes" and loses_cases:
        verdict = "cannot_tell"
        note = "It is not called better, because more cases stopped passing or aligning than began."
    measures = {measure: test.to_dict() for measure, test in tests.items()}
    return VersionComparison(base=base, other=other, verdict=verdict, measures=measures, note=note)


@dataclass(frozen=True, kw_only=True)
class VersionSummary:
    """A case counts once, under the status of its worst repeat."""

    passed: int
    aligned: int
    failed: int
    errors: int
    flaky: int
    pass_rate: Summary
    """The share of measured cases that are `passed`; the rate is its mean."""
    not_failed: Summary
    """The share of measured cases that are `passed` or `aligned`."""
    distance: Summary
    """Over the cases with an alignment, as are the next two."""
    avg_distance: Summary
    coverage: Summary
    pass_at_k: Summary | None
    pass_hat_k: Summary | None
    folders: dict[str, Summary]
    """`not_failed` for each folder of cases, where there are several."""
    traces: int
    reused: int
    reused_from: tuple[float, float] | None
    """When the oldest and the newest reused trace were recorded."""


@dataclass(frozen=True, kw_only=True)
class RunSummary:
    name: str
    cases: int
    repeats: int
    base: str | None
    deciding: list[str]
    """The versions whose results decide the exit code."""
    versions: dict[str, VersionSummary]
    comparisons: list[VersionComparison]
    usage: dict[str, Any]
    notes: list[str]

    @property
    def exit_code(self) -> int:
        deciding = [self.versions[name] for name in self.deciding]
        if any(version.errors for version in deciding):
            return 3
        worse = any(comparison.verdict == "worse" for comparison in self.comparisons)
        return int(worse or any(version.failed for version in deciding))


def summarize_run(
    name: str,
    cases: Sequence[CaseRecord],
    base: str | None,
    *,
    usage: dict[str, Any],
    notes: list[str],
) -> RunSummary:
    """With no base named, the first version is compared against and every version decides."""
    names = list(cases[0].versions)
    against = names[0] if base is None else base
    others = [version for version in names if version != against]
    return RunSummary(
        name=name,
        cases=len(cases),
        repeats=len(cases[0].versions[against].each),
        base=against if others else None,
        deciding=others if others and base is not None else names,
        versions={version: _summarize_version(cases, version) for version in names},
        comparisons=compare_versions(cases, against, others),
        usage=usage,
        notes=notes,
    )


def _summarize_version(cases: Sequence[CaseRecord], name: str) -> VersionSummary:
    runs = [case.versions[name] for case in cases]
    statuses = Counter(attempts.status for attempts in runs)
    repeats = len(runs[0].each)
    tries = [[attempt.ok for attempt in attempts.each] for attempts in runs]
    reused = [a.reused_from for attempts in runs for a in attempts.each if a.reused_from]
    folders = defaultdict(list)
    for case, attempts in zip(cases, runs, strict=True):
        folders[case.datapoint.split("/")[0] if "/" in case.datapoint else "."].append(attempts)
    return VersionSummary(
        passed=statuses["passed"],
        aligned=statuses["aligned"],
        failed=statuses["failed"],
        errors=statuses["error"],
        flaky=sum(attempts.flaky for attempts in runs),
        pass_rate=stats.summarize([attempts.passes for attempts in runs], low=0, high=1),
        not_failed=_rate(runs),
        distance=_distances([attempts.distance for attempts in runs]),
        avg_distance=_distances([mean(r.avg_distance for r in run.aligned) for run in runs]),
        coverage=stats.summarize(
            [mean(result.coverage for result in run.aligned) for run in runs], low=0, high=1
        ),
        pass_at_k=stats.pass_at_k(tries, repeats) if repeats > 1 else None,
        pass_hat_k=stats.pass_hat_k(tries, repeats) if repeats > 1 else None,
        folders={f: _rate(inside) for f, inside in folders.items()} if len(folders) > 1 else {},
        traces=len(runs) * repeats,
        reused=len(reused),
        reused_from=(min(reused), max(reused)) if reused else None,
    )


def _rate(runs: Sequence[Attempts]) -> Summary:
    return stats.summarize([attempts.ok for attempts in runs], low=0, high=1)


def _distances(values: Sequence[float | None]) -> Summary:
    is_signed = any(value is not None and value < 0 for value in values)
    return stats.summarize(values, low=None if is_signed else 0)
