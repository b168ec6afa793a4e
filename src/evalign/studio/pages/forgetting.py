"""The page on which a project's Admin erases data."""

from fastapi import Request, Response

from evalign.core.inputs import Id
from evalign.studio.access import ProjectAdmin
from evalign.studio.rendering import render
from evalign.studio.routing import Work, page_router
from evalign.studio.services import forgetting, projects

router = page_router()


@router.get("/projects/{project_id}/forget")
def forget_page(actor: ProjectAdmin, work: Work, request: Request, project_id: Id) -> Response:
    return render(request, "forget.html", project=projects.get_project(work, project_id))


@router.post("/projects/{project_id}/forget")
def forget_receipt(
    actor: ProjectAdmin, work: Work, request: Request, project_id: Id, body: forgetting.Forgetting
) -> Response:
    receipt = forgetting.forget(work, project_id, body, shared=actor.is_instance_admin)
    return render(
        request, "forget_receipt.html", receipt=receipt, wanted=body, project_id=project_id
    )
