"""A project's live traces."""

from typing import Annotated

from fastapi import Query, Request, Response

from evalign.core.inputs import Count, Id
from evalign.studio.access import Viewer
from evalign.studio.otlp_http import TRACES_PATH
from evalign.studio.rendering import attempt, render
from evalign.studio.routing import Work, page_router
from evalign.studio.services import live_traces, projects
from evalign.studio.services.live_traces import TraceId
from evalign.traces.rows import answer_of, question_of

router = page_router()

_TRACES = "/projects/{project_id}/traces"


@router.get(_TRACES)
def trace_list(
    actor: Viewer,
    work: Work,
    request: Request,
    project_id: Id,
    view: Annotated[live_traces.TraceSlice, Query()],
) -> Response:
    origin = request.app.state.reach.public_url or f"http://{request.url.netloc}"
    return render(
        request,
        "traces.html",
        project=projects.get_project(work, project_id),
        page=live_traces.list_traces(work, project_id, view),
        view=view,
        endpoint=f"{origin}{TRACES_PATH}",
        most_rows=live_traces.MOST_TABLE_ROWS,
    )


@router.get(_TRACES + "/{trace_id}")
def trace_page(
    actor: Viewer,
    work: Work,
    request: Request,
    project_id: Id,
    trace_id: TraceId,
    offset: Count = 0,
) -> Response:
    live = live_traces.get_trace(work, project_id, trace_id)
    return render(
        request,
        "trace.html",
        project=projects.get_project(work, project_id),
        summary=live.summary,
        trace=live.trace,
        question=question_of(live.trace),
        answer=answer_of(live.trace),
        offset=offset,
    )


@router.get(_TRACES + "/{trace_id}/case")
def case_dialog(
    actor: Viewer, work: Work, request: Request, project_id: Id, trace_id: TraceId
) -> Response:
    live = live_traces.get_trace(work, project_id, trace_id)
    case, problem = attempt(lambda: live_traces.draft_from(live))
    return render(request, "trace_case.html", case=case, problem=problem)
