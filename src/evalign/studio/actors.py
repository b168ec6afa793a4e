"""Who is asking: the holder of a token or a session, nobody, or the only user of a studio.

Scripts send the token, which is kept in a private file. The printed link and the browser's cookie
are derived from it, so that neither gives it away and replacing it ends them both.
"""

import getpass
import hmac
import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Literal

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from evalign.accounts import logins
from evalign.accounts.keys import SHORTEST_SECRET_KEY, secret_in
from evalign.accounts.logins import Identity, NotLoggedInError
from evalign.accounts.users import has_accounts
from evalign.core.errors import InputError

TOKEN_FILE = "studio.token"

# A link ends up in terminals and logs, so it works only as long as this process lives.
_THIS_PROCESS = secrets.token_bytes(16)


@dataclass(frozen=True)
class LocalToken:
    home: Path

    @property
    def path(self) -> Path:
        return self.home / TOKEN_FILE

    def read(self) -> str:
        try:
            token = secret_in(self.path)
        except (OSError, UnicodeError):
            token = ""
        if len(token) < SHORTEST_SECRET_KEY:
            raise InputError(
                f"{TOKEN_FILE} in EVALIGN_HOME cannot be read or made, or has fewer than "
                f"{SHORTEST_SECRET_KEY} characters. Delete it, and the studio makes a new one."
            )
        return token

    def make_private(self) -> None:
        """Restrict a file to its owner, as a copy may not be.

        Some file systems have no permissions.
        """
        with suppress(OSError):
            self.path.chmod(0o600)

    def link_secret(self) -> str:
        return self._derived(_THIS_PROCESS)

    def cookie(self) -> str:
        return self._derived(b"cookie")

    def accepts(self, secret: str) -> bool:
        return _is_same(secret, self.read()) or _is_same(secret, self.link_secret())

    def accepts_cookie(self, cookie: str) -> bool:
        return _is_same(cookie, self.cookie())

    def _derived(self, purpose: bytes) -> str:
        return hmac.new(self.read().encode(), purpose, "sha256").hexdigest()[:40]


def _is_same(sent: str, right: str) -> bool:
    return hmac.compare_digest(sent.encode(errors="replace"), right.encode())


class Role(IntEnum):
    VIEWER = 1
    EDITOR = 2
    ADMIN = 3


@dataclass(frozen=True)
class Actor:
    """Who is making a request, and what they may do. Templates use it to choose what to show."""

    name: str
    known_by: Literal["nothing", "loopback", "session", "token"]
    """On a studio with no users, "loopback" is whoever has its local token."""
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


_NOBODY = Actor("", "nothing")


def needs_login(request: Request) -> bool:
    """False for a studio with no users, which its local token opens."""
    state = request.app.state
    # Asked until it is true, so that the first account also closes a studio that is running.
    if not state.needs_login and has_accounts(state.workspace.store):
        state.needs_login = True
    return bool(state.needs_login)


def identify(request: Request) -> Actor:
    if not needs_login(request):
        return local_actor() if has_local_token(request) else _NOBODY
    store = request.app.state.workspace.store
    if (secret := _bearer_token(request)) is not None:
        identity = logins.token_identity(store, secret)
        if identity is None:
            raise NotLoggedInError("This API token is unknown, has expired or was revoked.")
        return _actor(identity)
    if (secret := session_secret(request)) and (identity := logins.session_identity(store, secret)):
        return _actor(identity, hmac.new(secret.encode(), b"csrf", "sha256").hexdigest())
    return _NOBODY


def local_actor() -> Actor:
    return Actor(_local_name(), "loopback", is_instance_admin=True)


def local_token(request: Request) -> LocalToken:
    return LocalToken(request.app.state.workspace.store.home)


def has_local_token(request: Request) -> bool:
    if (secret := _bearer_token(request)) is not None:
        return local_token(request).accepts(secret)
    cookie = session_secret(request)
    return bool(cookie) and local_token(request).accepts_cookie(cookie)


def follow_link(request: Request) -> Response:
    """Exchange the secret of the printed link for a cookie, and drop it from the address."""
    address = request.url.remove_query_params("token").replace(scheme="", netloc="")
    response, token = RedirectResponse(address, 303), local_token(request)
    if not needs_login(request) and token.accepts(request.query_params["token"]):
        _set_cookie(request, response, token.cookie())
    return response


def session_secret(request: Request) -> str:
    return request.cookies.get(_cookie_name(request), "")


def with_session(request: Request, secret: str) -> Response:
    """An empty answer that sets the session's cookie or, without a secret, removes it."""
    response = Response(status_code=204)
    _set_cookie(request, response, secret)
    return response


def _bearer_token(request: Request) -> str | None:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def _set_cookie(request: Request, response: Response, secret: str) -> None:
    response.set_cookie(
        _cookie_name(request),
        secret,
        max_age=logins.SESSION_SECONDS if secret else 0,
        secure=request.app.state.reach.is_secure,
        httponly=True,
        samesite="lax",
    )


def _cookie_name(request: Request) -> str:
    reach = request.app.state.reach
    # Browsers let no other subdomain, and no page without TLS, set a cookie with this prefix.
    name = "__Host-evalign_session" if reach.is_secure else "evalign_session"
    # All ports of a host share their cookies, so two studios would overwrite each other's.
    address = reach.public_url or request.headers.get("host", "")
    port = re.search(r":([0-9]{1,5})$", str(address))
    return f"{name}_{port[1]}" if port else name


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
