"""Queries on the custom evaluators that every project can use."""

from sqlalchemy import Connection, select

from evalign.evaluators.specs import ColumnSpec, parse_spec
from evalign.store.schema.projects import saved_evaluators


def saved_specs(connection: Connection) -> list[ColumnSpec]:
    query = select(saved_evaluators.c.spec).order_by(saved_evaluators.c.name)
    return [parse_spec(spec) for spec in connection.scalars(query)]
