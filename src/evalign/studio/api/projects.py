"""Projects."""

from evalign.core.inputs import Id, Named
from evalign.store.projects import DEFAULT_NAME, Project
from evalign.studio.access import (
    Actor,
    ProjectAdmin,
    SignedIn,
    Viewer,
    require_instance_admin,
    require_person,
)
from evalign.studio.routing import JsonRouter, Work
from evalign.studio.services import projects

router = JsonRouter("Projects")


@router.get("/projects")
def list_projects(actor: SignedIn, work: Work) -> list[Project]:
    return [project for project in projects.list_projects(work) if actor.can_view(project.id)]


@router.post("/projects", status_code=201)
def create_project(actor: SignedIn, work: Work, body: Named) -> Project:
    """Whoever creates it is its Admin."""
    return projects.create_project(work, _open_to(actor, body.name), actor.user_id)


@router.get("/projects/{project_id}")
def get_project(actor: Viewer, work: Work, project_id: Id) -> Project:
    return projects.get_project(work, project_id)


@router.patch("/projects/{project_id}")
def rename_project(actor: ProjectAdmin, work: Work, project_id: Id, body: Named) -> Project:
    if _open_to(actor, body.name) == DEFAULT_NAME:
        require_person(actor, "hand the command line's runs to a project's members")
    return projects.rename_project(work, project_id, body.name)


@router.delete("/projects/{project_id}")
def delete_project(actor: ProjectAdmin, work: Work, project_id: Id) -> None:
    """Its evaluations, agent test runs, traces and the tokens that send them go with it."""
    projects.delete_project(work, project_id)


def _open_to(actor: Actor, name: str) -> str:
    """Whoever took this name would be handed every run of the command line."""
    if name == DEFAULT_NAME:
        require_instance_admin(actor, f"name a project '{name}'")
    return name
