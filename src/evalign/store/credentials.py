"""Queries on sessions, API tokens and attempts to log in. Secrets arrive here as hashes."""

import time
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection, or_, select

from evalign.store.schema import login_attempts, sessions, tokens

_TOKENS = select(*(column for column in tokens.c if column is not tokens.c.secret_hash))


@dataclass(frozen=True)
class Token:
    id: int
    user_id: int
    name: str
    project_id: int | None
    """With a project, the token can only send traces to it."""
    created_at: float
    expires_at: float | None
    used_at: float | None

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= time.time()


class LoginAttempt(NamedTuple):
    name_hash: str
    client: str
    made_at: float


def insert_session(connection: Connection, secret_hash: str, user_id: int, seconds: int) -> None:
    now = time.time()
    connection.execute(sessions.delete().where(sessions.c.expires_at <= now))
    connection.execute(
        sessions.insert().values(secret_hash=secret_hash, user_id=user_id, expires_at=now + seconds)
    )


def session_user(connection: Connection, secret_hash: str) -> int | None:
    query = select(sessions.c.user_id).filter_by(secret_hash=secret_hash)
    user_id: int | None = connection.scalar(query.where(sessions.c.expires_at > time.time()))
    return user_id


def delete_sessions(connection: Connection, **by: int | str) -> None:
    connection.execute(sessions.delete().filter_by(**by))


def insert_token(connection: Connection, **fields: object) -> Token:
    insert = tokens.insert().values(created_at=time.time(), **fields)
    return Token(*connection.execute(insert.returning(*_TOKENS.selected_columns)).one())


def find_tokens(connection: Connection, **by: int | str) -> list[Token]:
    query = _TOKENS.filter_by(**by).order_by(tokens.c.id.desc())
    return [Token(*row) for row in connection.execute(query)]


def record_use(connection: Connection, token_id: int) -> None:
    connection.execute(tokens.update().filter_by(id=token_id).values(used_at=time.time()))


def delete_token(connection: Connection, user_id: int, token_id: int) -> bool:
    return bool(
        connection.execute(tokens.delete().filter_by(id=token_id, user_id=user_id)).rowcount
    )


def attempts_like(
    connection: Connection, attempt: LoginAttempt, seconds: int
) -> list[LoginAttempt]:
    """Return recent login attempts with this name or client, newest first. Delete old ones."""
    columns = login_attempts.c
    connection.execute(login_attempts.delete().where(columns.made_at <= attempt.made_at - seconds))
    query = select(*columns[LoginAttempt._fields]).order_by(columns.made_at.desc())
    alike = or_(columns.name_hash == attempt.name_hash, columns.client == attempt.client)
    return [LoginAttempt(*row) for row in connection.execute(query.where(alike))]


def insert_attempt(connection: Connection, attempt: LoginAttempt) -> None:
    connection.execute(login_attempts.insert().values(attempt._asdict()))


def delete_attempts(connection: Connection, **by: str) -> None:
    connection.execute(login_attempts.delete().filter_by(**by))
