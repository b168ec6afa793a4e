"""What comparing scored versions gives."""

from dataclasses import asdict, dataclass, field
from typing import Any

from evalign.core.text import counted
from evalign.stats import Comparison, Summary, Verdict

LISTED_KEYS = 100


@dataclass(frozen=True, slots=True)
class Pairing:
    """Which rows of the base and one other version found a partner."""

    base: str
    other: str
    paired: int
    only_in_base: list[str]
    only_in_other: list[str]
    rows: dict[str, tuple[int, int]] = field(repr=False)
    """For each key, its first row in the base and in the other."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "base": self.base,
            "other": self.other,
            "paired": self.paired,
            "only_in_base": len(self.only_in_base),
            "only_in_other": len(self.only_in_other),
            "first_only_in_base": self.only_in_base[:LISTED_KEYS],
            "first_only_in_other": self.only_in_other[:LISTED_KEYS],
        }


@dataclass(frozen=True, slots=True)
class Reliability:
    """One version's passes over k repeats of each case."""

    version: str
    k: int
    pass_at_k: Summary
    pass_hat_k: Summary


@dataclass(slots=True)
class Contrast:
    """A comparison, with each version's own level over the cases that are scored in both."""

    comparison: Comparison
    base_summary: Summary
    other_summary: Summary

    def to_dict(self) -> dict[str, Any]:
        return self.comparison.to_dict() | {
            "base_interval": self.base_summary.interval,
            "other_interval": self.other_summary.interval,
        }


@dataclass(slots=True, kw_only=True)
class ColumnComparison:
    """One column of one version against the base."""

    column: str
    base: str
    other: str
    overall: Contrast
    keys: list[str] = field(repr=False)
    base_values: list[float | None] = field(repr=False)
    other_values: list[float | None] = field(repr=False)
    breakdown: dict[str, Contrast]
    reliability: list[Reliability]
    errors: int
    """The paired rows' cells in which the evaluator failed, in both versions together."""

    @property
    def comparison(self) -> Comparison:
        return self.overall.comparison

    def regressions(self, most: int) -> list[tuple[str, float, float]]:
        """Return the key and both values of the cases that lost the most."""
        sign = -1 if self.comparison.lower_is_better else 1
        cases = zip(self.keys, self.base_values, self.other_values, strict=True)
        lost = [
            (key, before, after)
            for key, before, after in cases
            if before is not None and after is not None and sign * (after - before) < 0
        ]
        lost.sort(key=lambda case: sign * (case[2] - case[1]))
        return lost[: min(most, self.comparison.regressed)]

    def to_dict(self) -> dict[str, Any]:
        return {
            "column": self.column,
            "base": self.base,
            "other": self.other,
            **self.overall.to_dict(),
            "errors": self.errors,
            "breakdown": {label: found.to_dict() for label, found in self.breakdown.items()},
            "reliability": [asdict(entry) for entry in self.reliability],
            "largest_regressions": [
                {"key": key, "base": before, "other": after}
                for key, before, after in self.regressions(LISTED_KEYS)
            ],
        }


@dataclass(kw_only=True)
class ComparisonReport:
    comparisons: list[ColumnComparison]
    pairings: list[Pairing]
    paired_by: str
    by: str | None
    notes: list[str]

    @property
    def verdict(self) -> Verdict:
        """Worse if any comparison is; else better if any is."""
        verdicts = {entry.comparison.verdict for entry in self.comparisons}
        return (
            "worse" if "worse" in verdicts else "better" if "better" in verdicts else "cannot_tell"
        )

    @property
    def errors(self) -> int:
        return sum(entry.errors for entry in self.comparisons)

    @property
    def sentence(self) -> str:
        if len(self.comparisons) == 1:
            return self.comparisons[0].comparison.sentence
        verdicts = [entry.comparison.verdict for entry in self.comparisons]
        return (
            f"{counted(len(verdicts), 'comparison')}: {verdicts.count('better')} better, "
            f"{verdicts.count('worse')} worse, {verdicts.count('cannot_tell')} cannot tell."
        )

    def to_dict(self) -> dict[str, Any]:
        """Where there is one comparison, its main figures are at the top level too."""
        only = self.comparisons[0].comparison.to_dict() if len(self.comparisons) == 1 else {}
        return only | {
            "verdict": self.verdict,
            "sentence": self.sentence,
            "errors": self.errors,
            "comparisons": [entry.to_dict() for entry in self.comparisons],
            "paired_by": self.paired_by,
            "pairings": [pairing.to_dict() for pairing in self.pairings],
            "by": self.by,
            "notes": self.notes,
        }
