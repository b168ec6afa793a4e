"""Queries on users and their roles in projects."""

import time
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection, func, select

from evalign.store.bulk import upsert
from evalign.store.schema import members, projects, users

RoleName = Literal["viewer", "editor", "admin"]

_ACCOUNTS_LOCK = 0x61636374
_USERS = select(*users.c["id", "name", "is_admin", "created_at"])


@dataclass(frozen=True)
class User:
    id: int
    name: str
    is_admin: bool
    created_at: float


@dataclass(frozen=True)
class Member:
    user_id: int
    name: str
    role: RoleName


def lock_accounts(connection: Connection) -> None:
    """Lock the accounts, so that a check still holds at the next write. SQLite needs no lock."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(_ACCOUNTS_LOCK)))


def has_accounts(connection: Connection) -> bool:
    """Tell whether the store has users.

    Once true it stays so, as the last admin cannot be removed.
    """
    return connection.scalar(select(users.c.id).limit(1)) is not None


def all_users(connection: Connection) -> list[User]:
    return [User(*row) for row in connection.execute(_USERS.order_by(users.c.name))]


def find_user(connection: Connection, **by: int | str) -> User | None:
    row = connection.execute(_USERS.filter_by(**by)).first()
    return User(*row) if row else None


def password_hash_of(connection: Connection, name: str) -> str | None:
    hashed: str | None = connection.scalar(select(users.c.password_hash).filter_by(name=name))
    return hashed


def insert_user(connection: Connection, name: str, password_hash: str, is_admin: bool) -> User:
    insert = users.insert().values(
        name=name, password_hash=password_hash, is_admin=is_admin, created_at=time.time()
    )
    return User(*connection.execute(insert.returning(*_USERS.selected_columns)).one())


def update_user(connection: Connection, user_id: int, **fields: object) -> None:
    connection.execute(users.update().filter_by(id=user_id).values(**fields))


def delete_user(connection: Connection, user_id: int) -> None:
    connection.execute(users.delete().filter_by(id=user_id))


def roles_of(connection: Connection, user_id: int) -> dict[int, RoleName]:
    query = select(members.c.project_id, members.c.role).filter_by(user_id=user_id)
    return {row.project_id: row.role for row in connection.execute(query)}


def members_of(connection: Connection, project_id: int) -> list[Member]:
    query = select(users.c.id, users.c.name, members.c.role).join_from(members, users)
    query = query.where(members.c.project_id == project_id).order_by(users.c.name)
    return [Member(*row) for row in connection.execute(query)]


def projects_with_sole_admin(connection: Connection, user_id: int) -> dict[int, str]:
    """The names, by id, of the projects in which only this user has the role Admin."""
    admins = select(members.c.project_id).filter_by(role="admin")
    query = select(projects.c.id, projects.c.name).where(
        projects.c.id.in_(admins.where(members.c.user_id == user_id)),
        projects.c.id.not_in(admins.where(members.c.user_id != user_id)),
    )
    return {row.id: row.name for row in connection.execute(query.order_by(projects.c.id))}


def set_role(connection: Connection, project_id: int, user_id: int, role: RoleName) -> None:
    upsert(connection, members, [{"user_id": user_id, "project_id": project_id, "role": role}])


def delete_member(connection: Connection, project_id: int, user_id: int) -> None:
    connection.execute(members.delete().filter_by(project_id=project_id, user_id=user_id))
