"""The API's description, and the styles that pages share with reports."""

from fastapi import Request, Response

from evalign.reports.html import STYLES
from evalign.studio.access import Public, SignedIn
from evalign.studio.rendering import render
from evalign.studio.routing import JsonResponse, page_router

router = page_router()


@router.get("/api/openapi.json")
def openapi(actor: SignedIn, request: Request) -> Response:
    return JsonResponse(request.app.openapi())


@router.get("/api/docs")
def api_docs(actor: SignedIn, request: Request) -> Response:
    description = request.app.openapi()
    areas: dict[str, list[tuple[str, str, object]]] = {}
    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            area = operation.get("tags", ["Other"])[0]
            areas.setdefault(area, []).append((method.upper(), path, operation))
    schemas = description["components"]["schemas"]
    return render(request, "api_docs.html", areas=areas, schemas=schemas)


@router.get("/reports.css")
def report_styles(actor: Public) -> Response:
    return Response(b"\n".join(sheet.read_bytes() for sheet in STYLES), media_type="text/css")
