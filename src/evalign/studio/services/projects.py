"""Projects."""

import shutil

from evalign.core.errors import found
from evalign.store import projects as queries
from evalign.store.accounts import set_role
from evalign.store.database import unique_name
from evalign.store.projects import Project
from evalign.studio.services.workspace import Workspace


def list_projects(workspace: Workspace) -> list[Project]:
    with workspace.store.read() as connection:
        return queries.read_projects(connection)


def get_project(workspace: Workspace, project_id: int) -> Project:
    with workspace.store.read() as connection:
        return found(next(iter(queries.read_projects(connection, project_id)), None), "project")


def find_named(workspace: Workspace, name: str) -> int | None:
    with workspace.store.read() as connection:
        return queries.find_named(connection, name)


def find_or_create(workspace: Workspace, name: str | None) -> int:
    """Without a name, the project of the command line's runs."""
    with workspace.store.write() as connection:
        return (
            queries.project_named(connection, name) if name else queries.default_project(connection)
        )


def create_project(workspace: Workspace, name: str, admin_id: int | None = None) -> Project:
    with unique_name("a project", name), workspace.store.write() as connection:
        project_id = queries.insert_project(connection, name)
        if admin_id:
            set_role(connection, project_id, admin_id, "admin")
    return get_project(workspace, project_id)


def rename_project(workspace: Workspace, project_id: int, name: str) -> Project:
    with unique_name("a project", name), workspace.store.write() as connection:
        queries.rename_project(connection, project_id, name)
    return get_project(workspace, project_id)


def delete_project(workspace: Workspace, project_id: int) -> None:
    with workspace.store.write() as connection:
        queries.delete_project(connection, project_id)
    for upload in workspace.store.home.glob(f"uploads/{project_id}-*"):
        shutil.rmtree(upload, ignore_errors=True)
    workspace.store.wipe_deleted()
