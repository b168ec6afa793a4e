"""Who is asking: the holder of a token or a session, nobody, or a lone user on loopback."""

import getpass
import hmac
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal

from fastapi import Request, Response

from evalign.api.workspace import logins
from evalign.api.workspace.logins import Identity, NotLoggedInError
from evalign.api.workspace.users import has_accounts


class Role(IntEnum):
    VIEWER = 1
    EDITOR = 2
    ADMIN = 3


@dataclass(frozen=True)
class Actor:
    """Templates ask it what to offer."""

    name: str
    known_by: Literal["nothing", "loopback", "session", "token"]
    is_instance_admin: bool = False
    roles: Mapping[int, Role] = field(default_factory=dict)
    """By project id."""
    user_id: int = 0
    """0 without an account."""
    csrf_token: str = field(default="", repr=False)
    traces_only: int | None = None
    """The project of a token that can do nothing but send traces to it."""

    def has(self, role: Role, project_id: int) -> bool:
        return self.is_instance_admin or self.roles.get(project_id, 0) >= role

    def can_view(self, project_id: int) -> bool:
        return self.has(Role.VIEWER, project_id)

    def can_edit(self, project_id: int) -> bool:
        return self.has(Role.EDITOR, project_id)

    def can_manage(self, project_id: int) -> bool:
        return self.has(Role.ADMIN, project_id)


def identify(request: Request) -> Actor:
    state = request.app.state
    # Asked until it is true, so that the first account also closes a studio that is running.
    if not state.needs_login and has_accounts(state.workspace):
        state.needs_login = True
    if not state.needs_login:
        return Actor(_local_name(), "loopback", is_instance_admin=True)
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        identity = logins.token_identity(state.workspace, secret.strip())
        if identity is None:
            raise NotLoggedInError("This API token is unknown, has expired or was revoked.")
        return _actor(identity)
    if (secret := session_secret(request)) and (
        identity := logins.session_identity(state.workspace, secret)
    ):
        return _actor(identity, hmac.new(secret.encode(), b"csrf", "sha256").hexdigest())
    return Actor("", "nothing")


def session_secret(request: Request) -> str:
    return request.cookies.get(_cookie_name(request), "")


def with_session(request: Request, secret: str) -> Response:
    """An empty answer that sets the session's cookie or, without a secret, removes it."""
    response = Response(status_code=204)
    response.set_cookie(
        _cookie_name(request),
        secret,
        max_age=logins.SESSION_SECONDS if secret else 0,
        secure=request.app.state.reach.is_secure,
        httponly=True,
        samesite="lax",
    )
    return response


def _cookie_name(request: Request) -> str:
    # Browsers let no other subdomain, and no page without TLS, set a cookie with this prefix.
    return "__Host-evalign_session" if request.app.state.reach.is_secure else "evalign_session"


def _actor(identity: Identity, csrf_token: str = "") -> Actor:
    user, token = identity.user, identity.token
    return Actor(
        user.name,
        "token" if token else "session",
        is_instance_admin=user.is_admin,
        roles={project_id: Role[name.upper()] for project_id, name in identity.roles.items()},
        user_id=user.id,
        csrf_token=csrf_token,
        traces_only=token.project_id if token else None,
    )


def _local_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "local"
