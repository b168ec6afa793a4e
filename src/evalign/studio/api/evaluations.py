"""Evaluations: importing, reading, exporting and comparing them."""

from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Query, Request, Response
from fastapi.responses import StreamingResponse

from evalign.core.inputs import Id, Name, Named, Slice
from evalign.runs.scoring import datasets
from evalign.store.evaluations import Evaluation
from evalign.studio.access import Editor, Role, Viewer, require
from evalign.studio.routing import JsonRouter, Work
from evalign.studio.services import (
    cells,
    comparing,
    configs,
    evaluations,
    exports,
    insights,
    uploads,
)
from evalign.tables.writing import MEDIA_TYPES

router = JsonRouter("Evaluations")

_BYTES = {"schema": {"type": "string", "format": "binary"}}
_FILE_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": _BYTES}}}


@router.post("/projects/{project_id}/uploads", status_code=201, openapi_extra=_FILE_BODY)
async def upload_file(
    actor: Editor, work: Work, request: Request, project_id: Id, name: Name
) -> uploads.Upload:
    """The body is the file itself; `name` tells its format. It is kept for a day."""
    return await uploads.receive_upload(work, project_id, name, request.stream())


@router.get("/projects/{project_id}/uploads/{upload_id}")
def preview_upload(
    actor: Editor,
    work: Work,
    project_id: Id,
    upload_id: uploads.UploadId,
    reading: Annotated[uploads.Reading, Query()],
) -> uploads.Preview:
    return uploads.preview_upload(work, project_id, upload_id, reading)


@router.post("/projects/{project_id}/evaluations", status_code=201)
def import_upload(
    actor: Editor, work: Work, project_id: Id, body: uploads.NewEvaluation
) -> Evaluation:
    return uploads.import_upload(work, project_id, body)


@router.get("/projects/{project_id}/evaluations")
def list_evaluations(
    actor: Viewer, work: Work, project_id: Id, page: Annotated[Slice, Query()]
) -> list[Evaluation]:
    return evaluations.list_evaluations(work, project_id, limit=page.limit, offset=page.offset)


@router.get("/evaluations/{evaluation_id}")
def get_evaluation(actor: Viewer, work: Work, evaluation_id: Id) -> evaluations.Sheet:
    return evaluations.get_sheet(work, evaluation_id)


@router.patch("/evaluations/{evaluation_id}")
def rename_evaluation(actor: Editor, work: Work, evaluation_id: Id, body: Named) -> Evaluation:
    return evaluations.rename_evaluation(work, evaluation_id, body.name)


@router.delete("/evaluations/{evaluation_id}")
def delete_evaluation(actor: Editor, work: Work, evaluation_id: Id) -> None:
    evaluations.delete_evaluation(work, evaluation_id)


@router.post("/evaluations/{evaluation_id}/rows", status_code=201)
def append_rows(
    actor: Editor, work: Work, evaluation_id: Id, body: cells.NewRows
) -> list[datasets.AppendedRow]:
    """Add rows at the end. A row whose key is already there is not added again."""
    return datasets.append_rows(work.store, evaluation_id, body.rows, body.keys)


@router.get("/evaluations/{evaluation_id}/runs/{run_id}/rows")
def list_rows_of_run(
    actor: Viewer, work: Work, evaluation_id: Id, run_id: Id, page: Annotated[Slice, Query()]
) -> cells.RowPage:
    """The data, results and evaluators as they were when this run ended."""
    return cells.read_run_page(work, evaluation_id, run_id, page)


@router.get("/evaluations/{evaluation_id}/insights")
def get_insights(
    actor: Viewer, work: Work, evaluation_id: Id, view: Annotated[insights.InsightView, Query()]
) -> insights.Insights:
    return insights.insights(work, evaluation_id, view)


@router.get("/evaluations/{evaluation_id}/comparison")
def compare_evaluations(
    actor: Viewer, work: Work, evaluation_id: Id, against: Annotated[comparing.Against, Query()]
) -> dict[str, Any]:
    """The answer is that of `evalign compare --json`."""
    require(work, actor, Role.VIEWER, evaluation_id=against.base)
    return comparing.compare_evaluations(work, evaluation_id, against).to_dict()


@router.get("/evaluations/{evaluation_id}/export", response_class=Response)
def export_table(
    actor: Viewer, work: Work, evaluation_id: Id, export: Annotated[exports.Export, Query()]
) -> Response:
    return StreamingResponse(
        exports.export_table(work, evaluation_id, export),
        headers=_download(work, evaluation_id, export.format),
        media_type=MEDIA_TYPES[export.format],
    )


@router.get("/evaluations/{evaluation_id}/config", response_class=Response)
def export_config(actor: Viewer, work: Work, evaluation_id: Id) -> Response:
    """The computed columns as a file for `evalign score --config`."""
    return Response(
        configs.export_config(work, evaluation_id).encode(errors="replace"),
        headers=_download(work, evaluation_id, "yaml"),
        media_type="application/yaml",
    )


def _download(work: Work, evaluation_id: int, suffix: str) -> dict[str, str]:
    name = evaluations.get_sheet(work, evaluation_id).evaluation.name.removesuffix(f".{suffix}")
    encoded = quote(f"{name}.{suffix}", safe="", errors="replace")
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{encoded}"}
