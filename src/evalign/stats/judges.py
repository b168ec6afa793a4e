"""A judge held against human labels."""

from collections.abc import Callable, Hashable
from dataclasses import asdict, dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalign.core.text import counted
from evalign.stats import association, words
from evalign.stats.association import Floats, Ratings, is_binary, is_constant, ranks
from evalign.stats.inputs import Groups, Values, check_lengths, group_list, numbers, verdicts
from evalign.stats.intervals import Interval, mean_interval
from evalign.stats.thresholds import BestThreshold, best_threshold

Passes = Callable[[float], bool] | Values | None

_FAR_APART = 0.5
"""With no verdicts, a row is a disagreement if its two ranks are this share of all rows apart."""
_STRENGTHS = ((0.8, "very closely"), (0.6, "well"), (0.4, "moderately"), (0.2, "weakly"))


@dataclass(frozen=True, slots=True)
class Confusion:
    """Positive means a pass, and people say what is true."""

    true_positives: int
    false_negatives: int
    false_positives: int
    true_negatives: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Agreement:
    total: int
    n: int
    """The rows with both a score and a label."""
    unlabelled: int
    unscored: int
    """The labelled rows that the judge has no score for."""
    spearman: float | None = None
    spearman_interval: Interval | None = None
    confusion: Confusion | None = None
    held_out: bool = False
    """Whether the judge's verdicts come from thresholds fitted on the other rows."""
    accuracy: float | None = None
    accuracy_interval: Interval | None = None
    true_positive_rate: float | None = None
    true_positive_interval: Interval | None = None
    true_negative_rate: float | None = None
    true_negative_interval: Interval | None = None
    kappa: float | None = None
    kappa_interval: Interval | None = None
    ratings: Ratings | None = None
    """People's ratings (rows) against the judge's, where both use one whole-number scale."""
    best_threshold: BestThreshold | None = None
    label_counts: dict[str, dict[str, int]] | None = None
    """For columns of labels: for each label of people, how often the judge gave each label."""
    recall: dict[str, float] | None = None
    """For each label that people gave, the share of its rows that the judge labelled alike."""
    recall_intervals: dict[str, Interval | None] | None = None
    disagreements: tuple[int, ...] = ()
    """Positions of rows, the starkest first."""
    notes: tuple[str, ...] = ()

    @property
    def sentence(self) -> str:
        name, value, interval = "kappa", self.kappa, self.kappa_interval
        if value is None or self.held_out:
            name, value, interval = "Spearman", self.spearman, self.spearman_interval
        rows = counted(self.n, "row")
        if value is None:
            return f"Cannot tell from {rows} how well the judge agrees with people."
        figure = f"{name} {words.with_interval(value, interval)} over {rows}"
        if interval is None or interval[0] <= 0 <= interval[1]:
            return (
                f"Cannot tell whether the judge agrees with people more than by chance: {figure}."
            )
        if value < 0:
            return f"The judge runs opposite to the labels: {figure}."
        strength, least = _strength(value), _strength(interval[0])
        if least != strength:
            strength += f" (at worst {least})"
        return f"The judge agrees with people {strength}: {figure}."

    def to_dict(self) -> dict[str, Any]:
        plain = asdict(replace(self, disagreements=()))
        return plain | {"disagreements": list(self.disagreements), "sentence": self.sentence}


def agreement(
    judge: Values,
    human: Values,
    *,
    judge_passes: Passes = None,
    human_passes: Passes = None,
    groups: Groups | None = None,
) -> Agreement:
    """Measure how well a judge's scores match human labels, with None where a row has none.

    Each `passes` is a function from a value to its verdict, or the verdicts themselves. Values
    that are all true/false or 1/0 need none. A judge with none is given a fitted threshold.
    """
    scores, labels = (
        np.array(numbers(judge, "judge"), float),
        np.array(numbers(human, "human"), float),
    )
    check_lengths(judge=scores, human=labels)
    names = group_list(groups, scores)
    passed, good = verdicts_of(scores, judge_passes), verdicts_of(labels, human_passes)
    labelled = ~np.isnan(labels if good is None else good)
    both = labelled & ~np.isnan(scores if passed is None else passed)
    found = Agreement(
        total=len(both),
        n=int(both.sum()),
        unlabelled=int((~labelled).sum()),
        unscored=int((labelled & ~both).sum()),
    )
    if not found.n:
        return replace(found, notes=("No row has both a score from the judge and a human label.",))
    scores, labels = scores[both], labels[both]
    names = None if names is None else list(compress(names, both))
    passed, good = (None if side is None else side[both] for side in (passed, good))

    rho, rho_interval = association.spearman(scores, labels, names)
    fitted = None if good is None or is_binary(scores) else best_threshold(scores, good, names)
    found = replace(
        found,
        spearman=rho,
        spearman_interval=rho_interval,
        ratings=association.ratings(labels, scores, names),
        best_threshold=fitted[0] if fitted else None,
        held_out=passed is None and fitted is not None,
        notes=_notes(scores, labels, passed, good),
    )
    if passed is None and fitted:
        passed = fitted[1]
    if good is not None and passed is not None:
        found = _with_verdicts(found, passed, good, names)
    rows = np.flatnonzero(both)[_disagreements(found, scores, labels, passed, good)]
    return replace(found, disagreements=tuple(rows.tolist()))


def verdicts_of(values: Floats, passes: Passes) -> Floats | None:
    """Return 1, 0 or NaN for each value, or None where nothing says what passes."""
    if passes is None:
        return values if is_binary(values) else None
    if callable(passes):
        passes = [passes(value) if value == value else None for value in values.tolist()]
    given = np.array(verdicts(passes, "passes"), float)
    check_lengths(values=values, passes=given)
    return np.where(np.isnan(values), np.nan, given)


def _with_verdicts(
    found: Agreement, passed: Floats, good: Floats, groups: list[Hashable] | None
) -> Agreement:
    right = (passed == good).astype(float)

    def rate(among: NDArray[np.bool_]) -> association.Measured:
        if not among.any():
            return None, None
        names = None if groups is None else compress(groups, among)
        interval = mean_interval(right[among].tolist(), low=0, high=1, groups=names)
        return float(right[among].mean()), interval

    accuracy, positives, negatives = rate(good >= 0), rate(good == 1), rate(good == 0)
    kappa = association.kappa(good, passed, groups)
    cells = np.bincount((3 - 2 * good - passed).astype(int), minlength=4)
    return replace(
        found,
        confusion=Confusion(*cells.tolist()),
        accuracy=accuracy[0],
        accuracy_interval=accuracy[1],
        true_positive_rate=positives[0],
        true_positive_interval=positives[1],
        true_negative_rate=negatives[0],
        true_negative_interval=negatives[1],
        kappa=kappa[0],
        kappa_interval=kappa[1],
    )


def _disagreements(
    found: Agreement, scores: Floats, labels: Floats, passed: Floats | None, good: Floats | None
) -> NDArray[np.intp]:
    placed = ranks(scores)
    gaps = np.abs((1 - placed if (found.spearman or 0) < 0 else placed) - ranks(labels))
    if passed is not None and good is not None:
        rows = np.flatnonzero(passed != good)
    elif found.ratings:
        gaps = np.abs(scores - labels)
        rows = np.flatnonzero(gaps)
    else:
        rows = np.flatnonzero(gaps >= _FAR_APART)
    return rows[np.argsort(-gaps[rows], kind="stable")]


def _notes(
    scores: Floats, labels: Floats, passed: Floats | None, good: Floats | None
) -> tuple[str, ...]:
    if len(scores) < 3:
        return ("Fewer than three rows have both a score and a label. Label more rows.",)
    notes = []
    for who, values, given in (("The judge", scores, passed), ("People", labels, good)):
        if is_constant(values):
            notes.append(
                f"{who} gave every labelled row the same value ({values[0]:g}). A constant column "
                "cannot show agreement: label a mix of good and bad rows."
            )
        elif given is not None and is_constant(given):
            notes.append(
                f"{who} {'passed' if given[0] else 'failed'} every labelled row, so the verdicts "
                "cannot show agreement. Check the threshold, or label a mix of good and bad rows."
            )
    return tuple(notes)


def _strength(value: float) -> str:
    """Name a coefficient, on the steps of Landis and Koch (1977)."""
    return next((name for least, name in _STRENGTHS if value > least), "barely")
