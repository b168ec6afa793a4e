"""Queries on projects."""

import os
import time

from sqlalchemy import Connection, select
from sqlalchemy.exc import IntegrityError

from evalign.store.schema.projects import projects


def default_project(connection: Connection) -> int:
    """The project that runs from the CLI and the library are filed under. It needs a write."""
    return project_named(connection, os.environ.get("EVALIGN_PROJECT", "").strip() or "Default")


def project_named(connection: Connection, name: str) -> int:
    """Find a project, or create it."""
    find = select(projects.c.id).where(projects.c.name == name)
    if connection.scalar(find) is None:
        try:
            with connection.begin_nested():
                connection.execute(projects.insert().values(name=name, created_at=time.time()))
        except IntegrityError:
            pass  # Another process has just created it.
    return int(connection.execute(find).scalar_one())
