"""Turning a refusal into an answer: JSON for the API and for scripts, a page for a browser."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from evalign.api.workspace.base import ConflictError, NotFoundError
from evalign.core.errors import EvalignError
from evalign.store.database import StoreError
from evalign.studio.access import ForbiddenError
from evalign.studio.rendering import render
from evalign.studio.routing import Json, Problem
from evalign.studio.wording import in_studio_words

_STATUSES = {ForbiddenError: 403, NotFoundError: 404, ConflictError: 409, StoreError: 503}


def handle_failures(app: FastAPI) -> None:
    for kind in (EvalignError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _answer)


def _answer(request: Request, error: Exception) -> Response:
    headers = None
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        status, message = 422, _faults(error)
    else:
        status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 422)
        message = in_studio_words(str(error))
    if "text/html" in request.headers.get("accept", ""):
        return render(request, "failure.html", status, code=status, message=message)
    current = error.current if isinstance(error, ConflictError) else None
    return Json(Problem(message, current), status, headers)


def _faults(error: RequestValidationError) -> str:
    """Name each field and its fault, but never the input, which may be a key."""
    return " ".join(
        f"{'.'.join(map(str, fault['loc'][1:])) or fault['loc'][0]}: "
        f"{fault['msg'].removeprefix('Value error, ').rstrip('.')}."
        for fault in error.errors()[:5]
    )
