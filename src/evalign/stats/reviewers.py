"""How well people agree with each other, which is about the most that a judge can reach."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations, compress
from typing import Any

import numpy as np

from evalign.core.errors import InputError
from evalign.core.text import counted
from evalign.stats import association, words
from evalign.stats.association import Floats, GroupNames, is_binary, is_constant
from evalign.stats.inputs import Groups, Values, check_lengths, group_list, numbers
from evalign.stats.intervals import Interval, mean_interval
from evalign.stats.judges import label_agreement


@dataclass(frozen=True, slots=True, kw_only=True)
class ReviewerPair:
    first: str
    second: str
    n: int
    exact: float
    """The share of rows with the very same label."""
    exact_interval: Interval | None
    spearman: float | None
    spearman_interval: Interval | None
    kappa: float | None
    """Cohen's for verdicts; weighted by squared distance for whole-number ratings."""
    kappa_interval: Interval | None


@dataclass(frozen=True, slots=True, kw_only=True)
class ReviewerAgreement:
    """How well reviewers agree, all together (`alpha`) and two at a time (`pairs`).

    Example:
        found = stats.reviewer_agreement({"ann": [5, 3, 1], "bo": [4, 3, 1]})
        found.alpha, found.pairs[0].exact
    """

    n: int
    """The rows that two or more reviewers labelled."""
    alpha: float | None
    """Krippendorff's alpha over all reviewers, by squared distance: 1 is perfect, 0 is chance."""
    pairs: tuple[ReviewerPair, ...]

    @property
    def sentence(self) -> str:
        if not self.n:
            return "No row has labels from two reviewers, so they cannot be compared."
        rows = counted(self.n, "shared row")
        if self.alpha is None:
            return f"The reviewers gave one and the same label on {rows}."
        return (
            f"The reviewers agree with each other at alpha {words.number(self.alpha)} over {rows} "
            "(1 is perfect, 0 is chance)."
        )

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"sentence": self.sentence}


def reviewer_agreement(
    labels: Mapping[str, Values], *, groups: Groups | None = None
) -> ReviewerAgreement:
    """Measure how well two or more reviewers agree with each other.

    Args:
        labels: For each reviewer's name, their rating of each row, or None if they skipped it.
        groups: Each row's group. The rows of one group count as one piece of evidence.

    Example:
        stats.reviewer_agreement({"ann": [5, 3, None, 1], "bo": [4, 3, 2, 1]}).sentence
    """
    if len(labels) < 2:
        raise InputError("Agreement between reviewers needs the labels of at least two.")
    columns = {name: np.array(numbers(values, name), float) for name, values in labels.items()}
    check_lengths(**columns)
    table = np.stack(list(columns.values()), axis=1)
    names = group_list(groups, table)
    shared = table[(~np.isnan(table)).sum(1) > 1]
    pairs = (_pair(first, second, columns, names) for first, second in combinations(columns, 2))
    return ReviewerAgreement(n=len(shared), alpha=_alpha(shared), pairs=tuple(filter(None, pairs)))


def _alpha(table: Floats) -> float | None:
    given = ~np.isnan(table)
    if is_constant(table[given]):
        return None
    within = np.average(np.nanvar(table, axis=1, ddof=1), weights=given.sum(1))
    return float(1 - within / table[given].var(ddof=1))


def _pair(
    first: str, second: str, columns: Mapping[str, Floats], groups: GroupNames
) -> ReviewerPair | None:
    both = ~np.isnan(columns[first]) & ~np.isnan(columns[second])
    if not both.any():
        return None
    one, two = columns[first][both], columns[second][both]
    names = None if groups is None else list(compress(groups, both))
    rho, rho_interval = association.spearman(one, two, names)
    kappa: association.Measured = None, None
    if is_binary(one) and is_binary(two):
        kappa = association.kappa(one, two, names)
    elif ratings := association.ratings(one, two, names):
        kappa = ratings.kappa, ratings.kappa_interval
    same = (one == two).astype(float)
    return ReviewerPair(
        first=first,
        second=second,
        n=len(same),
        exact=float(same.mean()),
        exact_interval=mean_interval(same.tolist(), low=0, high=1, groups=names),
        spearman=rho,
        spearman_interval=rho_interval,
        kappa=kappa[0],
        kappa_interval=kappa[1],
    )


def label_reviewer_agreement(
    reviewers: Mapping[str, Sequence[str | None]], *, groups: GroupNames = None
) -> ReviewerAgreement:
    """Compare the labels of reviewers with each other, as `reviewer_agreement` does for numbers."""
    pairs = tuple(
        ReviewerPair(
            first=first,
            second=second,
            n=found.n,
            exact=found.accuracy,
            exact_interval=found.accuracy_interval,
            spearman=None,
            spearman_interval=None,
            kappa=found.kappa,
            kappa_interval=found.kappa_interval,
        )
        for first, second in combinations(reviewers, 2)
        for found in [label_agreement(reviewers[first], reviewers[second], groups=groups)]
        if found.accuracy is not None
    )
    rows = (
        [cell for cell in row if cell is not None] for row in zip(*reviewers.values(), strict=True)
    )
    shared = [row for row in rows if len(row) > 1]
    by_chance = _unlike([label for row in shared for label in row]) if shared else 0
    # Krippendorff's alpha for nominal data.
    alpha = 1 - sum(map(_unlike, shared)) / by_chance if by_chance else None
    return ReviewerAgreement(n=len(shared), alpha=alpha, pairs=pairs)


def _unlike(labels: Sequence[str]) -> float:
    """Sum, over the labels, the share of the others that differ from each."""
    alike = sum(count**2 for count in Counter(labels).values())
    return (len(labels) ** 2 - alike) / (len(labels) - 1)
