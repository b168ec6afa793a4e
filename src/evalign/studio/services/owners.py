"""Which project an object belongs to."""

from collections.abc import Callable

from sqlalchemy import Connection

from evalign.core.errors import found
from evalign.store.evaluations import get_evaluation
from evalign.store.projects import read_projects
from evalign.store.test_runs import find_run
from evalign.studio.services.workspace import Workspace


def _of_project(connection: Connection, project_id: int) -> int | None:
    return project_id if read_projects(connection, project_id) else None


def _of_evaluation(connection: Connection, evaluation_id: int) -> int | None:
    evaluation = get_evaluation(connection, evaluation_id)
    return evaluation.project_id if evaluation else None


def _of_test_run(connection: Connection, run_id: int) -> int | None:
    run = find_run(connection, run_id)
    return run.project_id if run else None


OWNERS: dict[str, tuple[str, Callable[[Connection, int], int | None]]] = {
    "project_id": ("project", _of_project),
    "evaluation_id": ("evaluation", _of_evaluation),
    "test_run_id": ("test run", _of_test_run),
}
"""By the name of an id: what it names, and its project. Other objects are found under these."""


def project_of(workspace: Workspace, kind: str, object_id: int) -> int:
    what, find = OWNERS[kind]
    with workspace.store.read() as connection:
        return found(find(connection, object_id), what)
