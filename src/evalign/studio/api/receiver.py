"""The OTLP/HTTP receiver."""

from collections import defaultdict
from contextlib import suppress
from urllib.parse import unquote

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import ValidationError

from evalign.core.errors import InputError, NotFoundError
from evalign.core.inputs import Named
from evalign.core.jsontext import as_text
from evalign.studio import otlp_http
from evalign.studio.access import Actor, CheckedRoute, ForbiddenError, Role, TraceSender, require
from evalign.studio.routing import Work
from evalign.studio.services import live_traces, projects
from evalign.studio.services.workspace import Workspace
from evalign.traces.otlp import JSON_TYPE, PROTOBUF_TYPES, Batch, TooManySpansError, decode_request

router = APIRouter(tags=["Live traces"], route_class=CheckedRoute)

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
    in_header = _header_text(headers.get(_HEADER, ""))
    by_name: dict[str, list[Batch]] = defaultdict(list)
    for batch in export.batches:
        by_name[in_header or as_text(batch.resource.get(_ATTRIBUTE))].append(batch)
    by_project: dict[int, list[Batch]] = defaultdict(list)
    refusals = []
    for name, batches in by_name.items():
        try:
            project_id = actor.traces_only or _project_named(actor, work, name)
            require(work, actor, Role.EDITOR, project_id=project_id)
        except (HTTPException, NotFoundError, ForbiddenError) as error:
            refusals.append(error)
            reason = error.detail if isinstance(error, HTTPException) else str(error)
            export.rejections += [reason] * sum(len(batch.spans) for batch in batches)
        else:
            by_project[project_id] += batches
    # A collector joins the spans of many applications, and never repeats a refused request.
    if refusals and not by_project:
        raise refusals[0]
    live_traces.file_batches(work, by_project)
    return otlp_http.acknowledgement(headers, export.rejections)


def _header_text(value: str) -> str:
    """Exporters undo the percent-encoding of their settings, and send UTF-8 or Latin-1."""
    with suppress(UnicodeError):
        value = value.encode("latin-1").decode()
    return unquote(value)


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
