"""The evaluation's page: its grid, the panels beside it, and its runs."""

from typing import Annotated, Any

from fastapi import Query, Request, Response

from evalign.core.inputs import Count, Id
from evalign.store.evaluations import EVALUATOR
from evalign.studio.access import Editor, Viewer
from evalign.studio.rendering import attempt, render
from evalign.studio.routing import Work, page_router
from evalign.studio.services import cells, evaluations, insights, projects, runs, views
from evalign.studio.services.rated import rated_columns

router = page_router()

_EVALUATION = "/evaluations/{evaluation_id}"
_View = Annotated[insights.GridView, Query()]


class RunOffer(runs.RunRequest):
    if_needed: bool = False
    """Show no dialog where every cell is done."""


@router.get(_EVALUATION)
def evaluation_page(
    actor: Viewer, work: Work, request: Request, evaluation_id: Id, view: _View
) -> Response:
    sheet = evaluations.get_sheet(work, evaluation_id)
    return render(
        request,
        "evaluation.html",
        project=projects.get_project(work, sheet.evaluation.project_id),
        run=runs.latest_progress(work, evaluation_id),
        **_grid(work, sheet, view),
    )


@router.get(f"{_EVALUATION}/grid")
def grid(actor: Viewer, work: Work, request: Request, evaluation_id: Id, view: _View) -> Response:
    sheet = evaluations.get_sheet(work, evaluation_id)
    return render(request, "grid.html", **_grid(work, sheet, view))


@router.get(f"{_EVALUATION}/insights")
def insight_panel(
    actor: Viewer, work: Work, request: Request, evaluation_id: Id, view: _View
) -> Response:
    sheet = evaluations.get_sheet(work, evaluation_id)
    view = views.still_valid(sheet, view)
    found = insights.insights(work, evaluation_id, view)
    rated = rated_columns(sheet, found.human)
    return render(request, "insights.html", sheet=sheet, insights=found, view=view, rated=rated)


@router.get(f"{_EVALUATION}/standings")
def standings(actor: Viewer, work: Work, request: Request, evaluation_id: Id) -> Response:
    found = insights.standings(work, evaluation_id, views.View())
    return render(request, "standings.html", standings=found)


@router.get(f"{_EVALUATION}/rates")
def heading_rates(
    actor: Viewer, work: Work, request: Request, evaluation_id: Id, view: _View
) -> Response:
    """These read whole columns, so the rows do not wait for them."""
    view = views.still_valid(evaluations.get_sheet(work, evaluation_id), view)
    return render(request, "rates.html", standings=insights.standings(work, evaluation_id, view))


@router.get(_EVALUATION + "/rows/{row}")
def row_panel(
    actor: Viewer, work: Work, request: Request, evaluation_id: Id, row: Count
) -> Response:
    sheet, found = cells.read_row(work, evaluation_id, row)
    return render(request, "row_panel.html", sheet=sheet, row=found)


@router.get(_EVALUATION + "/columns/{column_id}/cells/{row}")
def cell_panel(
    actor: Viewer, work: Work, request: Request, evaluation_id: Id, column_id: Id, row: Count
) -> Response:
    sheet = evaluations.get_sheet(work, evaluation_id)
    detail = cells.inspect_cell(work, evaluation_id, column_id, row)
    return render(request, "cell_panel.html", sheet=sheet, detail=detail)


@router.get(f"{_EVALUATION}/progress")
def progress(actor: Viewer, work: Work, request: Request, evaluation_id: Id) -> Response:
    sheet = evaluations.get_sheet(work, evaluation_id)
    run = runs.latest_progress(work, evaluation_id)
    return render(request, "progress.html", sheet=sheet, run=run)


@router.get(f"{_EVALUATION}/run")
def run_dialog(
    actor: Editor,
    work: Work,
    request: Request,
    evaluation_id: Id,
    wanted: Annotated[RunOffer, Query()],
) -> Response:
    counts = runs.cell_counts(work, evaluation_id, wanted)
    if wanted.if_needed and not counts["unfinished"]:
        return Response(status_code=204)
    sheet = evaluations.get_sheet(work, evaluation_id)
    return render(request, "run_dialog.html", sheet=sheet, wanted=wanted, counts=counts)


@router.post(f"{_EVALUATION}/estimate")
def estimate(
    actor: Editor, work: Work, request: Request, evaluation_id: Id, wanted: runs.RunRequest
) -> Response:
    forecast, problem = attempt(lambda: runs.estimate_run(work, evaluation_id, wanted))
    return render(request, "estimate.html", forecast=forecast, problem=problem)


def _grid(work: Work, sheet: evaluations.Sheet, view: insights.GridView) -> dict[str, Any]:
    view, evaluation_id = views.still_valid(sheet, view), sheet.evaluation.id
    page = cells.read_page(work, evaluation_id, view)
    if page.matching and not page.rows:
        view = view.model_copy(update={"offset": (page.matching - 1) // view.limit * view.limit})
        page = cells.read_page(work, evaluation_id, view)
    return {
        "sheet": evaluations.Sheet(sheet.evaluation, page.columns),
        "view": view,
        "page": page,
        "filters": views.filters_of(sheet, view),
        "scales": {c.id: views.grading(c)[0] for c in page.columns if c.kind == EVALUATOR},
        "tests": views.TESTS,
        "tests_for": views.tests_for,
    }
