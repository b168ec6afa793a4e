"""Queries on the hosts that API columns may call, and on their secrets."""

from typing import NamedTuple

from sqlalchemy import Connection, select

from evalign.store.schema import api_hosts, api_secrets


class StoredSecret(NamedTuple):
    id: int
    host_id: int
    name: str
    sealed_value: str


def allowed_origins(connection: Connection) -> dict[int, str]:
    rows = connection.execute(select(api_hosts).order_by(api_hosts.c.origin))
    return {row.id: row.origin for row in rows}


def insert_host(connection: Connection, origin: str) -> int:
    insert = api_hosts.insert().values(origin=origin)
    return int(connection.execute(insert.returning(api_hosts.c.id)).scalar_one())


def delete_host(connection: Connection, host_id: int) -> bool:
    return bool(connection.execute(api_hosts.delete().filter_by(id=host_id)).rowcount)


def stored_secrets(connection: Connection) -> list[StoredSecret]:
    rows = connection.execute(select(api_secrets).order_by(api_secrets.c.name))
    return [StoredSecret(*row) for row in rows]


def put_secret(connection: Connection, host_id: int, name: str, sealed_value: str) -> None:
    connection.execute(api_secrets.delete().filter_by(host_id=host_id, name=name))
    connection.execute(
        api_secrets.insert().values(host_id=host_id, name=name, sealed_value=sealed_value)
    )


def delete_secret(connection: Connection, host_id: int, secret_id: int) -> bool:
    delete = api_secrets.delete().filter_by(id=secret_id, host_id=host_id)
    return bool(connection.execute(delete).rowcount)
