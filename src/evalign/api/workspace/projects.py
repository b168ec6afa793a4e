"""Projects."""

from evalign.api.workspace.base import Workspace, found, unique_name
from evalign.store import projects as queries
from evalign.store.projects import Project


def list_projects(workspace: Workspace) -> list[Project]:
    with workspace.store.read() as connection:
        return queries.read_projects(connection)


def get_project(workspace: Workspace, project_id: int) -> Project:
    with workspace.store.read() as connection:
        return found(next(iter(queries.read_projects(connection, project_id)), None), "project")


def create_project(workspace: Workspace, name: str) -> Project:
    with unique_name("a project", name), workspace.store.write() as connection:
        project_id = queries.insert_project(connection, name)
    return get_project(workspace, project_id)


def rename_project(workspace: Workspace, project_id: int, name: str) -> Project:
    with unique_name("a project", name), workspace.store.write() as connection:
        queries.rename_project(connection, project_id, name)
    return get_project(workspace, project_id)


def delete_project(workspace: Workspace, project_id: int) -> None:
    with workspace.store.write() as connection:
        queries.delete_project(connection, project_id)
