"""Queries on model connections."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from evalign.providers.connections import Connection as Model
from evalign.store.schema.connections import connections


class StoredConnection(NamedTuple):
    id: int
    name: str
    settings: dict[str, Any]
    sealed_key: str | None


def stored_connections(connection: Connection) -> list[StoredConnection]:
    rows = connection.execute(select(connections).order_by(connections.c.id))
    return [StoredConnection(*row) for row in rows]


def named_models(connection: Connection) -> dict[str, Model]:
    """The stored connections by name, without their keys."""
    return {c.name: Model.model_validate(c.settings) for c in stored_connections(connection)}


def insert_connection(connection: Connection, **fields: object) -> int:
    insert = connections.insert().values(**fields)
    return int(connection.execute(insert.returning(connections.c.id)).scalar_one())


def update_connection(connection: Connection, connection_id: int, **fields: object) -> None:
    connection.execute(
        connections.update().where(connections.c.id == connection_id).values(**fields)
    )


def delete_connection(connection: Connection, connection_id: int) -> None:
    connection.execute(connections.delete().where(connections.c.id == connection_id))
