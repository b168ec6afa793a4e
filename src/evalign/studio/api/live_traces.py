"""The traces that a project has received."""

from typing import Annotated

from fastapi import Query, Response

from evalign.core.inputs import Id
from evalign.core.jsontext import to_json
from evalign.store.evaluations import Evaluation
from evalign.studio.access import Editor, ProjectAdmin, Viewer
from evalign.studio.routing import JsonResponse, JsonRouter, Work
from evalign.studio.services import live_traces
from evalign.studio.services.live_traces import TraceId

router = JsonRouter("Live traces")

_TRACES = "/projects/{project_id}/traces"


@router.get(_TRACES)
def list_traces(
    actor: Viewer, work: Work, project_id: Id, view: Annotated[live_traces.TraceSlice, Query()]
) -> live_traces.TracePage:
    """The latest to start come first."""
    return live_traces.list_traces(work, project_id, view)


@router.delete(_TRACES)
def prune_traces(
    actor: ProjectAdmin, work: Work, project_id: Id, age: Annotated[live_traces.Pruning, Query()]
) -> live_traces.Pruned:
    """Tables that were made of them stay."""
    return live_traces.prune_traces(work, project_id, age)


@router.post("/projects/{project_id}/trace-tables", status_code=201)
def open_traces_as_table(
    actor: Editor, work: Work, project_id: Id, body: live_traces.TraceTable
) -> Evaluation:
    """Make an evaluation with one row for each trace."""
    return live_traces.open_as_table(work, project_id, body)


@router.get(_TRACES + "/{trace_id}", response_model=live_traces.LiveTrace)
def get_trace(actor: Viewer, work: Work, project_id: Id, trace_id: TraceId) -> Response:
    """Saved as a file, it is read by `evalign trace`, `draft` and `test --traces`."""
    # A tool's result may hold NaN, which `to_json` writes as null.
    body = to_json(live_traces.get_trace(work, project_id, trace_id))
    return Response(body, headers=_saved_as(f"{trace_id}.json"), media_type=JsonResponse.media_type)


@router.delete(_TRACES + "/{trace_id}")
def delete_trace(actor: Editor, work: Work, project_id: Id, trace_id: TraceId) -> None:
    live_traces.delete_trace(work, project_id, trace_id)


@router.get(_TRACES + "/{trace_id}/case", response_class=Response)
def draft_case(actor: Viewer, work: Work, project_id: Id, trace_id: TraceId) -> Response:
    """A test case that this trace passes, as YAML."""
    case = live_traces.draft_from(live_traces.get_trace(work, project_id, trace_id))
    return Response(
        case.encode(errors="replace"),
        headers=_saved_as(f"{trace_id}.yaml"),
        media_type="application/yaml",
    )


def _saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}
