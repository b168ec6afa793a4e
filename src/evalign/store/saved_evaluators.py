"""Queries on the custom evaluators that every project can use."""

import time
from typing import Any

from sqlalchemy import Connection, select

from evalign.columns.config import parse_spec
from evalign.evaluators.base import ColumnSpec
from evalign.store.schema.projects import saved_evaluators


def saved_specs(connection: Connection) -> list[ColumnSpec]:
    query = select(saved_evaluators.c.spec).order_by(saved_evaluators.c.name)
    return [parse_spec(spec) for spec in connection.scalars(query)]


def saved_by_id(connection: Connection) -> dict[int, dict[str, Any]]:
    query = select(saved_evaluators.c.id, saved_evaluators.c.spec).order_by(saved_evaluators.c.name)
    return {row.id: row.spec for row in connection.execute(query)}


def insert_saved(connection: Connection, spec: dict[str, Any]) -> int:
    insert = saved_evaluators.insert().values(name=spec["name"], spec=spec, created_at=time.time())
    return int(connection.execute(insert.returning(saved_evaluators.c.id)).scalar_one())


def update_saved(connection: Connection, saved_id: int, spec: dict[str, Any]) -> None:
    update = saved_evaluators.update().filter_by(id=saved_id)
    connection.execute(update.values(name=spec["name"], spec=spec))


def delete_saved(connection: Connection, saved_id: int) -> None:
    connection.execute(saved_evaluators.delete().filter_by(id=saved_id))
