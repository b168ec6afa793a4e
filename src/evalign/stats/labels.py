"""Agreement on labels that have no order, such as "refund" and "exchange"."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, compress

import numpy as np

from evalign.stats import association
from evalign.stats.association import Floats, Names
from evalign.stats.inputs import Groups, check_lengths, group_list, is_missing
from evalign.stats.intervals import Interval, mean_interval
from evalign.stats.judges import Agreement
from evalign.stats.reviewers import ReviewerAgreement, ReviewerPair

Labels = Iterable[str | None]


def label_agreement(judge: Labels, human: Labels, *, groups: Groups | None = None) -> Agreement:
    """Measure how often a judge gives the label that people give.

    Args:
        judge: The judge's label for each row, or None where it has none.
        human: The label that people gave each row, or None.
        groups: Each row's group. The rows of one group count as one piece of evidence.

    Example:
        found = label_agreement(["refund", "other", "other"], ["refund", "refund", "other"])
        found.accuracy, found.kappa, found.recall["refund"], found.label_counts["refund"]["other"]
    """
    given, true = ([None if is_missing(cell) else cell for cell in own] for own in (judge, human))
    check_lengths(judge=given, human=true)
    all_names = group_list(groups, given)
    pairs = {
        row: (label, said)
        for row, (label, said) in enumerate(zip(true, given, strict=True))
        if label is not None and said is not None
    }
    total, n, unlabelled = len(true), len(pairs), true.count(None)
    unscored = total - unlabelled - n
    if not pairs:
        return Agreement(total=total, n=0, unlabelled=unlabelled, unscored=unscored)
    names = None if all_names is None else [all_names[row] for row in pairs]
    cells = Counter(pairs.values())
    labels = sorted({label for pair in cells for label in pair}, key=str)
    codes = {label: float(code) for code, label in enumerate(labels)}
    first, second = (np.array([codes[pair[side]] for pair in pairs.values()]) for side in (0, 1))
    right = (first == second).astype(float)
    among = {label: rows for label in labels if (rows := first == codes[label]).any()}
    kappa, kappa_interval = association.kappa(first, second, names, ordered=False)
    return Agreement(
        total=total,
        n=n,
        unlabelled=unlabelled,
        unscored=unscored,
        accuracy=float(right.mean()),
        accuracy_interval=_interval(right, names),
        kappa=kappa,
        kappa_interval=kappa_interval,
        label_counts={label: {said: cells[label, said] for said in labels} for label in labels},
        recall={label: float(right[rows].mean()) for label, rows in among.items()},
        recall_intervals={
            label: _interval(right[rows], names and list(compress(names, rows)))
            for label, rows in among.items()
        },
        disagreements=tuple(compress(pairs, right == 0)),
        notes=tuple(
            f"{who} gave every labelled row the same label. A constant column cannot show "
            "agreement: label rows of several kinds."
            for who, own in (("The judge", second), ("People", first))
            if association.is_constant(own)
        ),
    )


def label_reviewer_agreement(
    reviewers: Mapping[str, Sequence[str | None]], *, groups: Names = None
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


def _interval(right: Floats, groups: Names) -> Interval | None:
    return mean_interval(right.tolist(), low=0, high=1, groups=groups)
