"""API tokens. A token is shown once and kept only as a hash."""

import secrets
import time
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from evalign.accounts.passwords import hash_secret
from evalign.core.errors import NotFoundError
from evalign.core.inputs import Id, Named
from evalign.store import credentials as queries
from evalign.store.credentials import Token
from evalign.store.database import Store


class NewToken(Named):
    project_id: Id | None = None
    """With a project, the token can do nothing but send traces to it."""
    days: Annotated[int, Field(ge=1, le=3650)] | None = None
    """By default it lasts until it is revoked."""


@dataclass(frozen=True)
class IssuedToken:
    id: int
    secret: str


def list_tokens(store: Store, user_id: int) -> list[Token]:
    with store.read() as connection:
        return queries.find_tokens(connection, user_id=user_id)


def issue_token(store: Store, user_id: int, wanted: NewToken) -> IssuedToken:
    secret = f"evalign_{secrets.token_hex(24)}"
    with store.write() as connection:
        token = queries.insert_token(
            connection,
            user_id=user_id,
            name=wanted.name,
            project_id=wanted.project_id,
            expires_at=None if wanted.days is None else time.time() + wanted.days * 86400,
            secret_hash=hash_secret(secret),
        )
    return IssuedToken(token.id, secret)


def revoke_token(store: Store, user_id: int, token_id: int) -> None:
    with store.write() as connection:
        if not queries.delete_token(connection, user_id, token_id):
            raise NotFoundError("token")
