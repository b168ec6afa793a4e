"""The statistics and verdicts of a test run. They name no case, so they can be shown alone."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING, Any

from evalign import stats
from evalign.analysis.changes import SMALLEST_CHANGE
from evalign.analysis.copies import EMPTY, ColumnKind, Copies, find_copies
from evalign.analysis.scores import summarize_scores
from evalign.evaluators.scales import SHARE, Scale
from evalign.runs.testing.records import Attempt, Attempts, CaseRecord, mean
from evalign.stats import Summary, Verdict
from evalign.stats.summaries import positions

if TYPE_CHECKING:
    from evalign.stats import Comparison


@dataclass(frozen=True, kw_only=True)
class VersionComparison:
    base: str
    other: str
    verdict: Verdict
    measures: dict[str, dict[str, Any]]
    """The paired tests of `passes`, `alignment` and `distance`, each as a dict."""
    note: str = ""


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
    stopped: dict[str, Any] | None = None
    """The `kind` and `message` of what ended the run early, if anything did."""
    git: dict[str, Any] | None = None
    """The `commit` and `branch` that were tested, and whether the work tree was `dirty`."""

    @property
    def exit_code(self) -> int:
        deciding = [self.versions[name] for name in self.deciding]
        if self.stopped or any(version.errors for version in deciding):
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
    stopped: dict[str, Any] | None = None,
    git: dict[str, Any] | None = None,
) -> RunSummary:
    """With no base named, the first version is compared against and every version decides."""
    names = list(cases[0].versions)
    against = names[0] if base is None else base
    others = [version for version in names if version != against]
    copies = _copies(cases)
    if stopped:
        # The cases that finished are the quick ones, which are no fair sample.
        note = "The run stopped early, so the versions were not compared."
        comparisons = [
            VersionComparison(base=against, other=o, verdict="cannot_tell", measures={}, note=note)
            for o in others
        ]
    else:
        comparisons = _compare(cases, against, others, copies) if others else []
    return RunSummary(
        name=name,
        cases=len(cases),
        repeats=len(cases[0].versions[against].each),
        base=against if others else None,
        deciding=others if others and base is not None else names,
        versions={version: _summarize_version(cases, version, copies) for version in names},
        comparisons=comparisons,
        usage=usage,
        notes=[*notes, copies.note] if copies.note else notes,
        stopped=stopped,
        git=git,
    )


def _copies(cases: Sequence[CaseRecord]) -> Copies:
    """Files with the same inputs and the same expectations are copies of one case."""
    hashes = [hash(case.case_json) if case.case.inputs else EMPTY for case in cases]
    # A suite that holds a single case measures only that case, and each file is a fresh try.
    found = find_copies(
        {"case": ColumnKind.QUESTION}, lambda _: hashes, ["case"], are_samples=lambda: True
    )
    if found.cases is None:
        return Copies()
    return Copies(
        found.cases,
        f"The {len(cases):,} files hold {len(set(found.cases)):,} different cases. Those with the "
        "same inputs and expectations count as one piece of evidence.",
    )


def _summarize_version(cases: Sequence[CaseRecord], name: str, copies: Copies) -> VersionSummary:
    runs = [case.versions[name] for case in cases]
    statuses = Counter(attempts.status for attempts in runs)
    repeats = len(runs[0].each)
    tries = [[attempt.ok for attempt in attempts.each] for attempts in runs]
    reused = [a.reused_from for attempts in runs for a in attempts.each if a.reused_from]
    folders = positions(c.datapoint.split("/")[0] if "/" in c.datapoint else "." for c in cases)
    groups = copies.cases

    def share(value: Callable[[Attempts], float | None], among: Sequence[int] = ()) -> Summary:
        rows = among or range(len(runs))
        names = groups and [groups[row] for row in rows]
        return summarize_scores([value(runs[row]) for row in rows], SHARE, cases=names)

    return VersionSummary(
        passed=statuses["passed"],
        aligned=statuses["aligned"],
        failed=statuses["failed"],
        errors=statuses["error"],
        flaky=sum(attempts.flaky for attempts in runs),
        pass_rate=share(lambda run: run.passes),
        not_failed=share(lambda run: run.ok),
        distance=_distances([run.distance for run in runs], groups),
        avg_distance=_distances(
            [mean(r.avg_distance for r in run.aligned) for run in runs], groups
        ),
        coverage=share(lambda run: mean(result.coverage for result in run.aligned)),
        pass_at_k=stats.pass_at_k(tries, repeats, groups=groups) if repeats > 1 else None,
        pass_hat_k=stats.pass_hat_k(tries, repeats, groups=groups) if repeats > 1 else None,
        folders={
            str(folder): share(lambda run: run.ok, rows)
            for folder, rows in folders.items()
            if len(folders) > 1
        },
        traces=len(runs) * repeats,
        reused=len(reused),
        reused_from=(min(reused), max(reused)) if reused else None,
    )


def _distances(values: Sequence[float | None], cases: Sequence[Hashable] | None) -> Summary:
    is_signed = any(value is not None and value < 0 for value in values)
    scale = Scale("score", -inf if is_signed else 0, inf, higher_is_better=False)
    return summarize_scores(values, scale, cases=cases)


def _compare(
    cases: Sequence[CaseRecord], base: str, others: Sequence[str], copies: Copies
) -> list[VersionComparison]:
    # A run of one version should not wait for NumPy, which these import.
    from evalign.analysis.comparing import Version, compare_versions
    from evalign.analysis.grading import Grading
    from evalign.analysis.measures import Measure

    def version(name: str, columns: Sequence[str]) -> Version:
        attempts: list[Attempt] = [each for case in cases for each in case.versions[name].each]
        passes = Grading((0, 1), lower_is_better=False)
        measures = (
            Measure("passes", [attempt.ok for attempt in attempts], grading=passes),
            Measure("alignment", [attempt.aligns for attempt in attempts], grading=passes),
            Measure(
                "distance",
                [attempt.result.distance if attempt.aligns else None for attempt in attempts],
                # The open scale keeps distances that happen to be 0 or 1 from being read as passes.
                grading=Grading((-inf, inf), lower_is_better=True),
                tolerance=SMALLEST_CHANGE,
            ),
        )
        keys = [case.datapoint for case in cases for _ in case.versions[name].each]
        rows = {str(key): places[0] for key, places in positions(keys).items()}
        return Version(name, keys, rows, {own.name: own for own in measures if own.name in columns})

    versions = [version(base, ("passes", "alignment", "distance"))]
    versions += [version(other, _telling_columns(cases, base, other)) for other in others]
    by_attempt = copies.cases and [
        same
        for same, case in zip(copies.cases, cases, strict=True)
        for _ in case.versions[base].each
    ]
    tests = compare_versions(versions, paired_by="case", copies=Copies(by_attempt)).comparisons
    return [
        _conclude(base, other, {t.column: t.comparison for t in tests if t.other == other})
        for other in others
    ]


def _telling_columns(cases: Sequence[CaseRecord], base: str, other: str) -> list[str]:
    """Alignment and distance are tested only where they can say something that passes do not."""
    pairs = [(case.versions[base], case.versions[other]) for case in cases]
    columns = ["passes"]
    moved = any(None not in (a.aligns, b.aligns) and a.aligns != b.aligns for a, b in pairs)
    if moved and any(run.aligns != run.ok for pair in pairs for run in pair):
        columns.append("alignment")
    if any(
        a.distance or abs(b.distance) >= SMALLEST_CHANGE
        for a, b in pairs
        if a.distance is not None and b.distance is not None
    ):
        columns.append("distance")
    return columns


def _conclude(base: str, other: str, tests: Mapping[str, "Comparison"]) -> VersionComparison:
    """The first test that finds a difference decides, because distances omit the failed cases."""
    decided = [column for column, test in tests.items() if test.verdict != "cannot_tell"]
    verdict: Verdict = tests[decided[0]].verdict if decided else "cannot_tell"
    note = ""
    loses_cases = any(
        (test.difference or 0) < 0 for column, test in tests.items() if column != "distance"
    )
    if verdict == "better" and decided[0] != "passes" and loses_cases:
        verdict = "cannot_tell"
        note = "It is not called better, because more cases stopped passing or aligning than began."
    measures = {column: test.to_dict() for column, test in tests.items()}
    return VersionComparison(base=base, other=other, verdict=verdict, measures=measures, note=note)
