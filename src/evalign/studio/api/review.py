"""Labels and review mode."""

from typing import Annotated

from fastapi import Query

from evalign.core.inputs import Count, Id
from evalign.store.evaluations import StoredColumn
from evalign.studio.access import Editor, Viewer
from evalign.studio.routing import JsonRouter, Work
from evalign.studio.services import columns, labels, rated, review
from evalign.studio.services.labels import LabelCell, LabelForm

router = JsonRouter("Feedback and review")

_EVALUATION = "/evaluations/{evaluation_id}"


@router.put(_EVALUATION + "/columns/{column_id}/labels/{row}")
def label_picked_row(
    actor: Editor, work: Work, evaluation_id: Id, column_id: Id, row: Count, body: LabelForm
) -> LabelCell:
    return labels.set_label(work, evaluation_id, column_id, row, actor.name, body)


@router.put(_EVALUATION + "/columns/{column_id}/choices")
def set_choices(
    actor: Editor, work: Work, evaluation_id: Id, column_id: Id, body: columns.NewChoices
) -> StoredColumn:
    """Change what the reviewers of a label column choose from."""
    return columns.set_choices(work, evaluation_id, column_id, body)


@router.put(_EVALUATION + "/columns/{column_id}/rated")
def set_rated_column(
    actor: Editor, work: Work, evaluation_id: Id, column_id: Id, body: rated.Rated
) -> None:
    """Say which column these thumbs or labels rate, where reviewers are shown several.

    The choice is final once a verdict has been given under it.
    """
    rated.set_rated(work, evaluation_id, column_id, body)


@router.post(_EVALUATION + "/columns/{column_id}/rated", status_code=201)
def rate_another_column(
    actor: Editor, work: Work, evaluation_id: Id, column_id: Id, body: rated.Rated
) -> StoredColumn:
    """Add an empty feedback column like this one, which rates another of the texts shown."""
    return rated.add_column_like(work, evaluation_id, column_id, body)


@router.put(_EVALUATION + "/columns/{column_id}/scored")
def set_scored_column(
    actor: Editor, work: Work, evaluation_id: Id, column_id: Id, body: rated.Scored
) -> None:
    """Say which of several outputs a judge scores, so that this feedback can check it."""
    rated.set_scored(work, evaluation_id, column_id, body)


@router.post(f"{_EVALUATION}/review")
def prepare_review(actor: Editor, work: Work, evaluation_id: Id) -> StoredColumn:
    """Give the first column of thumbs or labels, adding thumbs if there is none."""
    return review.prepare_review(work, evaluation_id)


@router.get(f"{_EVALUATION}/review")
def draw_row(
    actor: Editor, work: Work, evaluation_id: Id, place: Annotated[review.ReviewPlace, Query()]
) -> review.ReviewStep:
    return review.review_step(work, evaluation_id, actor.name, place)


@router.put(_EVALUATION + "/columns/{column_id}/review/{position}")
def label_drawn_row(
    actor: Editor, work: Work, evaluation_id: Id, column_id: Id, position: Count, body: LabelForm
) -> LabelCell:
    """Only these labels feed the corrected pass rate."""
    return review.label_drawn_row(work, evaluation_id, column_id, position, actor.name, body)


@router.get(f"{_EVALUATION}/disagreements")
def list_disagreements(
    actor: Viewer, work: Work, evaluation_id: Id, view: Annotated[review.DisputeView, Query()]
) -> review.Disputes:
    return review.disputes(work, evaluation_id, view)
