"""Whether each version is better or worse than the base, over all cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING, Any, Literal

from evalign import stats
from evalign.runs.testing.changes import SMALLEST_CHANGE
from evalign.runs.testing.records import CaseRecord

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
