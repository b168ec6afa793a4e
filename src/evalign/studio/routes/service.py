"""Routes about the studio itself: the health check, the API's description and shared styles."""

from fastapi import APIRouter, Request, Response

from evalign.accounts.users import has_accounts
from evalign.reports.html import STYLES
from evalign.studio.access import CheckedRoute, Public, SignedIn
from evalign.studio.guards import HEALTH_PATH
from evalign.studio.rendering import render
from evalign.studio.routing import JsonResponse, Work, page_router

health_api = APIRouter(tags=["Health"], route_class=CheckedRoute)


@health_api.get(HEALTH_PATH, operation_id="check_health")
def check_health(actor: Public, work: Work) -> dict[str, str]:
    """200 while the store can be read, else 503. It needs no login."""
    has_accounts(work.store)
    return {"status": "ok"}


pages = page_router()


@pages.get("/api/openapi.json")
def openapi(actor: SignedIn, request: Request) -> Response:
    return JsonResponse(request.app.openapi())


@pages.get("/api/docs")
def api_docs(actor: SignedIn, request: Request) -> Response:
    description = request.app.openapi()
    areas: dict[str, list[tuple[str, str, object]]] = {}
    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            area = operation.get("tags", ["Other"])[0]
            areas.setdefault(area, []).append((method.upper(), path, operation))
    schemas = description["components"]["schemas"]
    return render(request, "api_docs.html", areas=areas, schemas=schemas)


@pages.get("/reports.css")
def report_styles(actor: Public) -> Response:
    return Response(b"\n".join(style.read_bytes() for style in STYLES), media_type="text/css")
