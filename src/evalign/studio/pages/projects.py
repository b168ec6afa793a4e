"""Projects, and importing a file into one."""

from typing import Annotated

from fastapi import Query, Request, Response

from evalign.core.inputs import Count, Id
from evalign.studio.access import Editor, SignedIn, Viewer
from evalign.studio.guards import UPLOAD
from evalign.studio.rendering import LISTED, attempt, render
from evalign.studio.routing import Work, page_router
from evalign.studio.services import evaluations, projects, uploads

router = page_router()


@router.get("/")
def project_list(actor: SignedIn, work: Work, request: Request) -> Response:
    visible = [project for project in projects.list_projects(work) if actor.can_view(project.id)]
    return render(request, "projects.html", projects=visible)


@router.get("/projects/{project_id}")
def project_page(
    actor: Viewer, work: Work, request: Request, project_id: Id, offset: Count = 0
) -> Response:
    return render(
        request,
        "project.html",
        project=projects.get_project(work, project_id),
        evaluations=evaluations.list_evaluations(work, project_id, limit=LISTED, offset=offset),
        offset=offset,
        accepted=uploads.ACCEPTED,
        limit=UPLOAD,
    )


@router.get("/projects/{project_id}/uploads/{upload_id}")
def import_page(
    actor: Editor, work: Work, request: Request, project_id: Id, upload_id: uploads.UploadId
) -> Response:
    upload = uploads.get_upload(work, project_id, upload_id)
    return render(
        request, "import.html", project=projects.get_project(work, project_id), upload=upload
    )


@router.get("/projects/{project_id}/uploads/{upload_id}/preview")
def import_preview(
    actor: Editor,
    work: Work,
    request: Request,
    project_id: Id,
    upload_id: uploads.UploadId,
    reading: Annotated[uploads.Reading, Query()],
) -> Response:
    preview, problem = attempt(lambda: uploads.preview_upload(work, project_id, upload_id, reading))
    return render(
        request,
        "import_preview.html",
        upload=uploads.get_upload(work, project_id, upload_id),
        reading=reading,
        preview=preview,
        problem=problem,
    )
