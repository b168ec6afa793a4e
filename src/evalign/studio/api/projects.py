"""Projects."""

from evalign.api.workspace import projects
from evalign.api.workspace.base import Id, Named
from evalign.store.projects import Project
from evalign.studio.access import ProjectAdmin, SignedIn, Viewer
from evalign.studio.routing import JsonRouter, Work

router = JsonRouter("Projects")


@router.get("/projects")
def list_projects(actor: SignedIn, work: Work) -> list[Project]:
    return [project for project in projects.list_projects(work) if actor.can_view(project.id)]


@router.post("/projects", status_code=201)
def create_project(actor: SignedIn, work: Work, body: Named) -> Project:
    return projects.create_project(work, body.name)


@router.get("/projects/{project_id}")
def get_project(actor: Viewer, work: Work, project_id: Id) -> Project:
    return projects.get_project(work, project_id)


@router.patch("/projects/{project_id}")
def rename_project(actor: ProjectAdmin, work: Work, project_id: Id, body: Named) -> Project:
    return projects.rename_project(work, project_id, body.name)


@router.delete("/projects/{project_id}")
def delete_project(actor: ProjectAdmin, work: Work, project_id: Id) -> None:
    """Its evaluations and test runs go with it."""
    projects.delete_project(work, project_id)
