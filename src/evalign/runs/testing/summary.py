"""The statistics of a test run. They name no case, so a validation set can show them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from evalign import stats
from evalign.runs.testing.records import Attempts, CaseRecord, mean
from evalign.runs.testing.verdicts import VersionComparison, compare_versions
from evalign.stats import Summary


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
