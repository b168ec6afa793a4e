"""Queries on projects."""

import os
import time
from dataclasses import dataclass

from sqlalchemy import Connection, func, select
from sqlalchemy.exc import IntegrityError

from evalign.store.owners import release_all
from evalign.store.schema.accounts import tokens
from evalign.store.schema.evaluations import evaluations
from evalign.store.schema.live_traces import live_traces
from evalign.store.schema.owners import owners
from evalign.store.schema.projects import projects
from evalign.store.schema.test_runs import test_runs

DEFAULT_NAME = "Default"


@dataclass(frozen=True)
class Project:
    id: int
    name: str
    created_at: float
    evaluations: int
    test_runs: int
    traces: int
    tokens: int
    """Those that can only send traces to it."""


def default_project(connection: Connection) -> int:
    """The project that runs from the CLI and the library are filed under. It needs a write."""
    return project_named(connection, os.environ.get("EVALIGN_PROJECT", "").strip() or DEFAULT_NAME)


def project_named(connection: Connection, name: str) -> int:
    """Find a project, or create it."""
    if find_named(connection, name) is None:
        try:
            with connection.begin_nested():
                connection.execute(projects.insert().values(name=name, created_at=time.time()))
        except IntegrityError:
            pass  # Another process has just created it.
    return int(connection.execute(select(projects.c.id).filter_by(name=name)).scalar_one())


def find_named(connection: Connection, name: str) -> int | None:
    found: int | None = connection.scalar(select(projects.c.id).filter_by(name=name))
    return found


def read_projects(connection: Connection, project_id: int | None = None) -> list[Project]:
    """All projects, the newest first, or the one asked for."""
    tables = select(func.count(evaluations.c.row_count)).where(
        evaluations.c.project_id == projects.c.id
    )
    others = [
        select(func.count()).where(table.c.project_id == projects.c.id)
        for table in (test_runs, live_traces, tokens)
    ]
    counts = [count.scalar_subquery() for count in (tables, *others)]
    query = select(projects.c.id, projects.c.name, projects.c.created_at, *counts)
    if project_id is not None:
        query = query.where(projects.c.id == project_id)
    return [Project(*row) for row in connection.execute(query.order_by(projects.c.id.desc()))]


def insert_project(connection: Connection, name: str) -> int:
    insert = projects.insert().values(name=name, created_at=time.time())
    return int(connection.execute(insert.returning(projects.c.id)).scalar_one())


def rename_project(connection: Connection, project_id: int, name: str) -> None:
    connection.execute(projects.update().where(projects.c.id == project_id).values(name=name))


def delete_project(connection: Connection, project_id: int) -> None:
    """Delete a project, with the calls, embeddings and documents that no other project needs."""
    is_last = ~select(projects.c.id).where(projects.c.id != project_id).exists()
    release_all(connection, (owners.c.project_id == project_id) | is_last)
    connection.execute(projects.delete().where(projects.c.id == project_id))
