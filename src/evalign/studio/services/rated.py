"""Which judges a column of thumbs can check. Thumbs on one output say nothing about another."""

from typing import Literal

from evalign.analysis.copies import ID_COLUMNS
from evalign.core.errors import InputError
from evalign.core.inputs import Id, Input
from evalign.evaluators.variables import role_of
from evalign.store.evaluations import EVALUATOR, StoredColumn, update_column
from evalign.studio.services.evaluations import Sheet, changing
from evalign.studio.services.labels import thumbs_column
from evalign.studio.services.workspace import Workspace
from evalign.tables.columns import fold, quoted

Fit = Literal["same", "other", "unknown"]

_IDS = frozenset(map(fold, ID_COLUMNS))


class Rated(Input):
    column: Id | None
    """The one that the thumbs rate, among those that reviewers are shown. Null leaves it open."""


def set_rated(workspace: Workspace, evaluation_id: int, column_id: int, rated: Rated) -> None:
    with changing(workspace, evaluation_id) as (connection, sheet):
        human = thumbs_column(sheet, column_id)
        assert human is not None
        if rated.column is not None and sheet.column(rated.column).name not in human.sources:
            raise InputError(
                f"The reviewers of '{human.name}' are shown {quoted(human.sources)}. "
                "Choose one of these."
            )
        update_column(connection, human.id, spec=human.spec | {"rates": rated.column})


def rated_columns(sheet: Sheet, human: StoredColumn | None) -> list[StoredColumn]:
    """The column that the thumbs rate or, while that is open, all that they may rate."""
    if human is None:
        return []
    shown = sheet.sources_of(human)
    if chosen := [column for column in shown if column.id == human.spec.get("rates")]:
        return chosen
    return [column for column in shown if not _is_background(sheet, column)] or shown


def fit(sheet: Sheet, human: StoredColumn, judge: StoredColumn) -> Fit:
    """Whether a judge scores what the thumbs rate. Only "same" gives figures."""
    output = judge.spec.get("map", {}).get("output")
    scored = {output} if output else set(judge.sources)
    # Nothing tells which of a custom prompt's variables it scores, so all must have been shown.
    must_be_shown = set(judge.sources)
    if output and "use" in judge.spec:
        must_be_shown = scored | {c.name for c in sheet.sources_of(judge) if c.is_computed}
    rated = {column.name for column in rated_columns(sheet, human)}
    if not must_be_shown <= set(human.sources) or rated.isdisjoint(scored):
        return "other"
    return "same" if rated <= scored else "unknown"


def _is_background(sheet: Sheet, column: StoredColumn) -> bool:
    """Whether it is an id, a question, passages or a reference, and no evaluator's output."""
    if column.is_computed or column.name in sheet.mapped_to("output"):
        return False
    return (
        fold(column.name) in _IDS
        or role_of(column.name) in ("input", "contexts", "ground_truth")
        or any(
            "use" in judge.spec and column.name in judge.sources
            for judge in sheet.of_kind(EVALUATOR)
        )
    )
