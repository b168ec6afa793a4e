"""Columns, rows and cells."""

from typing import Annotated

from fastapi import Query

from evalign.core.inputs import Count, Id, Named
from evalign.store.evaluations import StoredColumn
from evalign.studio.access import Actor, Editor, Viewer, require_instance_admin
from evalign.studio.routing import JsonRouter, Work
from evalign.studio.services import cells, columns

router = JsonRouter("Columns and cells")

_EVALUATION = "/evaluations/{evaluation_id}"
_COLUMN = _EVALUATION + "/columns/{column_id}"


@router.post(f"{_EVALUATION}/columns", status_code=201)
def add_computed_column(
    actor: Editor, work: Work, evaluation_id: Id, body: columns.ComputedColumn
) -> StoredColumn:
    """Add an evaluator, a prompt or an API call."""
    return columns.save_computed(work, evaluation_id, _open_to(actor, body))


@router.post(f"{_EVALUATION}/plain-columns", status_code=201)
def add_plain_column(
    actor: Editor, work: Work, evaluation_id: Id, body: columns.PlainColumn
) -> StoredColumn:
    """Add a column that people fill: an empty one, or feedback."""
    return columns.add_plain(work, evaluation_id, body)


@router.post(f"{_EVALUATION}/trials")
def try_column(actor: Editor, work: Work, evaluation_id: Id, body: columns.Trial) -> columns.Tried:
    """Compute the first rows of a column without saving it."""
    return columns.try_column(work, evaluation_id, body)


@router.put(_COLUMN)
def redefine_column(
    actor: Editor, work: Work, evaluation_id: Id, column_id: Id, body: columns.ComputedColumn
) -> StoredColumn:
    return columns.save_computed(work, evaluation_id, _open_to(actor, body), column_id)


@router.patch(_COLUMN)
def rename_column(
    actor: Editor, work: Work, evaluation_id: Id, column_id: Id, body: Named
) -> StoredColumn:
    return columns.rename_column(work, evaluation_id, column_id, body.name)


@router.delete(_COLUMN)
def delete_column(actor: Editor, work: Work, evaluation_id: Id, column_id: Id) -> None:
    columns.delete_column(work, evaluation_id, column_id)


@router.get(f"{_EVALUATION}/rows")
def list_rows(
    actor: Viewer, work: Work, evaluation_id: Id, view: Annotated[cells.Paged, Query()]
) -> cells.RowPage:
    return cells.read_page(work, evaluation_id, view)


@router.get(_COLUMN + "/cells/{row}")
def inspect_cell(
    actor: Viewer, work: Work, evaluation_id: Id, column_id: Id, row: Count
) -> cells.CellDetail:
    """With the reason, the exact prompts and replies, and the cost."""
    return cells.inspect_cell(work, evaluation_id, column_id, row)


@router.put(_COLUMN + "/cells/{row}")
def edit_cell(
    actor: Editor, work: Work, evaluation_id: Id, column_id: Id, row: Count, body: cells.Edit
) -> cells.CellDetail:
    """Cells that are computed from it turn stale."""
    return cells.edit_cell(work, evaluation_id, column_id, row, body)


def _open_to(actor: Actor, wanted: columns.ComputedColumn) -> columns.ComputedColumn:
    if wanted.save_globally:
        require_instance_admin(actor, "save a global evaluator")
    return wanted
