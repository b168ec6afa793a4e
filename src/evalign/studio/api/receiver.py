"""The OTLP/HTTP receiver."""

from collections import defaultdict
from urllib.parse import unquote

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import ValidationError

from evalign.api.workspace import live_traces, projects
from evalign.api.workspace.base import Named, NotFoundError, Workspace
from evalign.core.errors import InputError
from evalign.core.jsontext import as_text
from evalign.studio import otlp_http
from evalign.studio.access import Actor, Role, TraceSender, require
from evalign.studio.routing import Work
from evalign.traces.otlp import JSON_TYPE, PROTOBUF_TYPES, Batch, TooManySpansError, decode_request

router = APIRouter(tags=["Live traces"])

_HEADER = "X-Evalign-Project"
_ATTRIBUTE = "evalign.project"
_EXPORT = {
    JSON_TYPE: {"schema": {"type": "object"}},
    PROTOBUF_TYPES[0]: {"schema": {"type": "string", "format": "binary"}},
}


@router.post(
    otlp_http.TRACES_PATH,
    operation_id="receive_traces",
    openapi_extra={"requestBody": {"content": _EXPORT}},
    responses={"4XX": {"description": "A google.rpc.Status, in the encoding of the request."}},
)
async def receive_traces(actor: TraceSender, work: Work, request: Request) -> Response:
    """Take an OTLP export. 200 means that it is committed.

    Its project is the token's, else the header `X-Evalign-Project`, else the resource attribute
    `evalign.project`.
    """
    return await run_in_threadpool(_receive, actor, work, request, await request.body())


def _receive(actor: Actor, work: Workspace, request: Request, body: bytes) -> Response:
    headers = request.headers
    try:
        export = decode_request(otlp_http.uncompressed(body, headers), headers["content-type"])
    except InputError as error:
        status = 413 if isinstance(error, TooManySpansError) else 400
        raise HTTPException(status, str(error)) from None
    by_name: dict[str, list[Batch]] = defaultdict(list)
    for batch in export.batches:
        name = unquote(headers.get(_HEADER, "")) or as_text(batch.resource.get(_ATTRIBUTE))
        by_name[name].append(batch)
    by_project: dict[int, list[Batch]] = defaultdict(list)
    for name, batches in by_name.items():
        project_id = actor.traces_only or _project_named(actor, work, name)
        require(work, actor, Role.EDITOR, project_id=project_id)
        by_project[project_id] += batches
    live_traces.file_batches(work, by_project)
    return otlp_http.acknowledgement(headers, export.rejections)


def _project_named(actor: Actor, work: Workspace, written: str) -> int:
    try:
        name = Named(name=written).name if written.strip() else None
    except ValidationError:
        raise HTTPException(400, f"{_HEADER} or {_ATTRIBUTE} is no name of a project.") from None
    if actor.known_by == "loopback":
        return projects.find_or_create(work, name)
    if name is None:
        raise HTTPException(
            400, f"Name the project: use its own token, the header {_HEADER} or {_ATTRIBUTE}."
        )
    project_id = projects.find_named(work, name)
    if project_id is None:
        raise NotFoundError("project")
    return project_id
