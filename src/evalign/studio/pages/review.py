"""Review mode, the disagreements, and comparing two evaluations."""

from typing import Annotated, Any

from fastapi import Query, Request, Response

from evalign.core.inputs import Id
from evalign.reports.comparing import comparison_page
from evalign.studio.access import Editor, Role, Viewer, require
from evalign.studio.rendering import attempt, render
from evalign.studio.routing import Work, page_router
from evalign.studio.services import comparing, evaluations, insights, projects, review, views
from evalign.studio.services.rated import rated_columns

router = page_router()

_EVALUATION = "/evaluations/{evaluation_id}"
_OFFERED_BASES = 200
_LISTED_REGRESSIONS = 20


@router.get(f"{_EVALUATION}/review")
def review_page(
    actor: Editor,
    work: Work,
    request: Request,
    evaluation_id: Id,
    place: Annotated[review.ReviewPlace, Query()],
) -> Response:
    step = review.review_step(work, evaluation_id, actor.name, place)
    where = _whereabouts(work, evaluation_id)
    rated = rated_columns(where["sheet"], step.human)
    return render(request, "review.html", step=step, rated=rated, **where)


@router.get(f"{_EVALUATION}/disagreements")
def disagreements_page(
    actor: Viewer,
    work: Work,
    request: Request,
    evaluation_id: Id,
    view: Annotated[review.DisputeView, Query()],
) -> Response:
    where = _whereabouts(work, evaluation_id)
    view = views.still_valid(where["sheet"], view)
    disputes, _ = attempt(lambda: review.disputes(work, evaluation_id, view))
    found = insights.insights(work, evaluation_id, view)
    return render(
        request,
        "disagreements.html",
        disputes=disputes,
        insights=found,
        view=view,
        filters=views.filters_of(where["sheet"], view),
        tests=views.TESTS,
        rated=rated_columns(where["sheet"], found.human),
        **where,
    )


@router.get(f"{_EVALUATION}/compare")
def compare_page(
    actor: Viewer,
    work: Work,
    request: Request,
    evaluation_id: Id,
    base: Id | None = None,
    key: Annotated[str, Query(max_length=1000)] = "",
) -> Response:
    project_id = evaluations.get_sheet(work, evaluation_id).evaluation.project_id
    offered = evaluations.list_evaluations(work, project_id, limit=_OFFERED_BASES)
    page = problem = None
    regressions = []
    if base is not None:
        require(work, actor, Role.VIEWER, evaluation_id=base)
        against = comparing.Against(base=base, key=key)
        report, problem = attempt(
            lambda: comparing.compare_evaluations(work, evaluation_id, against)
        )
        if report:
            page = comparison_page(report, listed=0)
            regressions = comparing.regressed_rows(
                work, evaluation_id, base, report, most=_LISTED_REGRESSIONS
            )
    return render(
        request,
        "compare.html",
        others=[other for other in offered if other.id != evaluation_id],
        base=base,
        key=key,
        page=page,
        regressions=regressions,
        problem=problem,
        **_whereabouts(work, evaluation_id),
    )


def _whereabouts(work: Work, evaluation_id: int) -> dict[str, Any]:
    sheet = evaluations.get_sheet(work, evaluation_id)
    return {"sheet": sheet, "project": projects.get_project(work, sheet.evaluation.project_id)}
