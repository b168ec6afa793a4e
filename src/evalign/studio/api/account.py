"""One's own session, password and API tokens."""

from dataclasses import dataclass

from fastapi import Request, Response

from evalign.accounts import logins
from evalign.core.inputs import Id
from evalign.store.credentials import Token
from evalign.studio.access import InPerson, Public, Role, SignedIn, require
from evalign.studio.actors import local_token, needs_login, session_secret, with_session
from evalign.studio.routing import JsonRouter, Work

router = JsonRouter("Account")


@dataclass(frozen=True)
class Account:
    name: str
    is_instance_admin: bool
    roles: dict[int, str]
    """By project id."""
    csrf_token: str
    """With a session's cookie, send it as `X-CSRF-Token` in every request but a GET."""


@router.post("/session", status_code=204)
def log_in(actor: Public, work: Work, request: Request, body: logins.Login) -> Response:
    """On a studio with no users, the password is its token and the name does not matter."""
    if not needs_login(request):
        token = local_token(request)
        if not token.accepts(body.password.get_secret_value().strip()):
            raise logins.NotLoggedInError("This is not the token of this studio.")
        return with_session(request, token.cookie())
    secret = logins.log_in(work.store, body, _client(request))
    logins.log_out(work.store, session_secret(request))
    return with_session(request, secret)


@router.delete("/session", status_code=204)
def log_out(actor: InPerson, work: Work, request: Request) -> Response:
    logins.log_out(work.store, session_secret(request))
    return with_session(request, "")


@router.get("/account")
def get_account(actor: SignedIn) -> Account:
    roles = {project_id: role.name.lower() for project_id, role in actor.roles.items()}
    return Account(actor.name, actor.is_instance_admin, roles, actor.csrf_token)


@router.put("/account/password", status_code=204)
def change_password(
    actor: InPerson, work: Work, request: Request, body: logins.PasswordChange
) -> Response:
    """Every other session ends. API tokens stay."""
    return with_session(
        request, logins.change_password(work.store, actor.name, body, _client(request))
    )


@router.get("/account/tokens")
def list_tokens(actor: InPerson, work: Work) -> list[Token]:
    return logins.list_tokens(work.store, actor.user_id)


@router.post("/account/tokens", status_code=201)
def issue_token(actor: InPerson, work: Work, body: logins.NewToken) -> logins.IssuedToken:
    """The secret is shown this once. Send it as `Authorization: Bearer SECRET`."""
    if body.project_id is not None:
        require(work, actor, Role.EDITOR, project_id=body.project_id)
    return logins.issue_token(work.store, actor.user_id, body)


@router.delete("/account/tokens/{token_id}")
def revoke_token(actor: InPerson, work: Work, token_id: Id) -> None:
    logins.revoke_token(work.store, actor.user_id, token_id)


def _client(request: Request) -> str:
    return request.client.host if request.client else ""
