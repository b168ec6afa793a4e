"""What each evaluator says of the rows in view, and how far people bear it out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict

from evalign import stats
from evalign.core.inputs import Id
from evalign.evaluators.scales import Scale, Threshold
from evalign.store.evaluations import EVALUATOR, StoredColumn
from evalign.store.grid import Scores, State
from evalign.studio.services.cells import Paged
from evalign.studio.services.evaluations import reading
from evalign.studio.services.labels import LabelCell, thumbs_column
from evalign.studio.services.rated import Fit, fit
from evalign.studio.services.views import Finder, Mask, View, grading, passing
from evalign.studio.services.workspace import Workspace

_BARS = 10


class InsightView(View):
    human: Id | None = None
    """The column of thumbs to hold the evaluators against. By default the first."""


class GridView(InsightView, Paged):
    """All that the address of an evaluation's page can say."""

    model_config = ConfigDict(extra="ignore")


@dataclass(frozen=True)
class Bar:
    low: float
    high: float
    passed: int
    failed: int


@dataclass(frozen=True)
class Standing:
    column: StoredColumn
    scale: Scale
    threshold: str
    counts: dict[str, int]
    """Cells that pass, fail, are not_applicable, error, stale or missing."""
    summary: stats.Summary
    """Over the current scores."""
    distribution: list[Bar]


@dataclass(frozen=True)
class Insight(Standing):
    unseen: bool
    """Whether it is not known to score what the thumbs rate. Then it has neither figure below."""
    fit: Fit | None
    """Whether it scores the same text as the thumbs rate, or other text. It is unknown until
    someone says which column they rate."""
    agreement: dict[str, Any] | None
    """With every thumb on unchanged text."""
    corrected: dict[str, Any] | None
    """The pass rate that people would give, from thumbs given in review mode only."""


@dataclass(frozen=True)
class Insights:
    rows: int
    human: StoredColumn | None
    labels: int
    random_labels: int
    selects_by_feedback: bool
    """If so, the labelled rows in view are no random sample, and no rate is corrected."""
    evaluators: list[Insight]


def standings(workspace: Workspace, evaluation_id: int, view: View) -> list[Standing]:
    with reading(workspace, evaluation_id) as (connection, sheet):
        finder = Finder(workspace, connection, sheet)
        mask = finder.matching(view)
        return [_standing(c, finder.scores(c), mask) for c in sheet.of_kind(EVALUATOR)]


def insights(workspace: Workspace, evaluation_id: int, view: InsightView) -> Insights:
    with reading(workspace, evaluation_id) as (connection, sheet):
        finder = Finder(workspace, connection, sheet)
        mask, human = finder.matching(view), thumbs_column(sheet, view.human)
        cells = {r: c for r, c in finder.labels(human).items() if mask[r]} if human else {}
        skewed = finder.selects_by_feedback(view)
        scored = [(column, finder.scores(column)) for column in sheet.of_kind(EVALUATOR)]
    thumbs, drawn = _verdicts(cells, only_random=False), _verdicts(cells, only_random=True)
    found = []
    for column, scores in scored:
        standing, threshold = _standing(column, scores, mask), grading(column)[1]
        fits = fit(sheet, human, column) if human else None
        unseen = fits in ("other", "unknown")
        agreement = None if unseen else _agreement(scores, threshold, thumbs)
        corrected = None if unseen or skewed else _corrected(standing, scores, threshold, drawn)
        found.append(
            Insight(
                **vars(standing), unseen=unseen, fit=fits, agreement=agreement, corrected=corrected
            )
        )
    return Insights(int(mask.sum()), human, len(thumbs), len(drawn), skewed, found)


def _verdicts(cells: Mapping[int, LabelCell], *, only_random: bool) -> dict[int, int]:
    verdicts = {row: cell.verdict(only_random=only_random) for row, cell in cells.items()}
    return {row: verdict for row, verdict in verdicts.items() if verdict is not None}


def _standing(column: StoredColumn, scores: Scores, mask: Mask) -> Standing:
    scale, threshold = grading(column)
    states = np.bincount(scores.states[mask], minlength=len(State)).tolist()
    values = scores.values[mask & (scores.states == State.SCORED)]
    distinct, times = np.unique(values, return_counts=True)
    summary = stats.summarize_counts(
        dict(zip(distinct.tolist(), times.tolist(), strict=True)),
        sum(states) - states[State.NOT_APPLICABLE],
        low=scale.low,
        high=scale.high,
        passes=threshold.passes,
    )
    passed = summary.passed or 0
    unscored = (State.NOT_APPLICABLE, State.ERROR, State.STALE, State.MISSING)
    counts = {"pass": passed, "fail": summary.scored - passed}
    counts |= {state.name.lower(): states[state] for state in unscored}
    return Standing(column, scale, str(threshold), counts, summary, _bars(values, scale, threshold))


def _bars(values: NDArray[np.float64], scale: Scale, threshold: Threshold) -> list[Bar]:
    """A bar for each step of a short scale; otherwise for each tenth."""
    span = scale.high - scale.low
    stepped = scale.kind == "boolean" or (1 < span <= _BARS and (values.round() == values).all())
    count, width = (int(span) + 1, 1.0) if stepped else (_BARS, span / _BARS)
    places = ((values - scale.low) / width + 1e-9).astype(int).clip(0, count - 1)
    passes = passing(threshold, values)
    passed, failed = (np.bincount(places[side], minlength=count) for side in (passes, ~passes))
    edges = [round(scale.low + width * place, 6) for place in range(count + 1)]
    return [
        Bar(edges[at], edges[at + (not stepped)], int(passed[at]), int(failed[at]))
        for at in range(count)
    ]


def _at(scores: Scores, rows: Mapping[int, int]) -> list[float | None]:
    return [value if value == value else None for value in scores.values[list(rows)].tolist()]


def _agreement(
    scores: Scores, threshold: Threshold, thumbs: Mapping[int, int]
) -> dict[str, Any] | None:
    judge = _at(scores, thumbs)
    if all(value is None for value in judge):
        return None
    found = stats.agreement(judge, list(thumbs.values()), judge_passes=threshold.passes)
    rows = list(thumbs)
    return found.to_dict() | {"disagreements": [rows[place] for place in found.disagreements]}


def _corrected(
    standing: Standing, scores: Scores, threshold: Threshold, drawn: Mapping[int, int]
) -> dict[str, Any] | None:
    if not drawn or not standing.summary.scored:
        return None
    counts = standing.counts
    return stats.corrected_from_counts(
        [None if value is None else threshold.passes(value) for value in _at(scores, drawn)],
        list(drawn.values()),
        passed=counts["pass"],
        failed=counts["fail"],
        unscored=sum(counts.values()) - standing.summary.scored,
    ).to_dict()
