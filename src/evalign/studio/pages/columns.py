"""The dialogs that add and edit columns."""

from typing import Annotated

from fastapi import Query, Request, Response

from evalign.core.inputs import Id
from evalign.evaluators.registry import system_evaluators
from evalign.studio.access import Editor
from evalign.studio.rendering import attempt, render
from evalign.studio.routing import Work, page_router
from evalign.studio.services import columns, connections, drafts, evaluations, saved

router = page_router()

_EVALUATION = "/evaluations/{evaluation_id}"


@router.get(f"{_EVALUATION}/add")
def column_chooser(actor: Editor, work: Work, request: Request, evaluation_id: Id) -> Response:
    return render(
        request,
        "column_chooser.html",
        sheet=evaluations.get_sheet(work, evaluation_id),
        system=system_evaluators().values(),
        saved=saved.list_saved(work),
    )


@router.get(f"{_EVALUATION}/column-form")
def column_form(
    actor: Editor,
    work: Work,
    request: Request,
    evaluation_id: Id,
    start: Annotated[drafts.Start, Query()],
) -> Response:
    sheet = evaluations.get_sheet(work, evaluation_id)
    column = sheet.column(start.column_id) if start.column_id else None
    if column and column.spec.get("type") == "label":
        return render(request, "choices_form.html", sheet=sheet, column=column)
    draft = drafts.begin_draft(work, sheet, start)
    return render(
        request,
        "plain_column_form.html" if draft.is_plain else "column_form.html",
        sheet=sheet,
        draft=draft,
        models=connections.list_connections(work),
    )


@router.post(f"{_EVALUATION}/variables")
def variables(
    actor: Editor, work: Work, request: Request, evaluation_id: Id, typed: columns.Trial
) -> Response:
    sheet = evaluations.get_sheet(work, evaluation_id)
    former = None if typed.column_id is None else sheet.column(typed.column_id)
    readable = columns.readable_by(sheet, former)
    found = drafts.variables_in(typed.spec, readable)
    return render(request, "variables.html", variables=found, readable=readable)


@router.post(f"{_EVALUATION}/trial")
def trial(
    actor: Editor, work: Work, request: Request, evaluation_id: Id, typed: columns.Trial
) -> Response:
    tried, problem = attempt(lambda: columns.try_column(work, evaluation_id, typed))
    return render(request, "trial.html", tried=tried, problem=problem)
