"""Routes for logging in, one's own account, users, project members and API hosts."""

import re
from dataclasses import dataclass

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from evalign.accounts import api_hosts, logins, users
from evalign.accounts.api_hosts import ApiHost
from evalign.core.errors import ConflictError
from evalign.core.inputs import Id
from evalign.store.accounts import Member, User
from evalign.store.credentials import Token
from evalign.studio.access import (
    InPerson,
    InstanceAdmin,
    ProjectAdmin,
    Public,
    Role,
    SignedIn,
    Viewer,
    require,
    require_person,
)
from evalign.studio.actors import local_token, needs_login, session_secret, with_session
from evalign.studio.rendering import render
from evalign.studio.routing import JsonRouter, Work, page_router
from evalign.studio.services import projects

account_api = JsonRouter("Account")


@dataclass(frozen=True)
class Account:
    name: str
    is_instance_admin: bool
    roles: dict[int, str]
    """By project id."""
    csrf_token: str
    """With a session's cookie, send it as `X-CSRF-Token` in every request but a GET."""


@account_api.post("/session", status_code=204)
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


@account_api.delete("/session", status_code=204)
def log_out(actor: InPerson, work: Work, request: Request) -> Response:
    logins.log_out(work.store, session_secret(request))
    return with_session(request, "")


@account_api.get("/account")
def get_account(actor: SignedIn) -> Account:
    roles = {project_id: role.name.lower() for project_id, role in actor.roles.items()}
    return Account(actor.name, actor.is_instance_admin, roles, actor.csrf_token)


@account_api.put("/account/password", status_code=204)
def change_password(
    actor: InPerson, work: Work, request: Request, body: logins.PasswordChange
) -> Response:
    """Change your password. Your other sessions end, and your API tokens keep working."""
    return with_session(
        request, logins.change_password(work.store, actor.name, body, _client(request))
    )


@account_api.get("/account/tokens")
def list_tokens(actor: InPerson, work: Work) -> list[Token]:
    return logins.list_tokens(work.store, actor.user_id)


@account_api.post("/account/tokens", status_code=201)
def issue_token(actor: InPerson, work: Work, body: logins.NewToken) -> logins.IssuedToken:
    """Create an API token, whose secret is shown only now. Send `Authorization: Bearer SECRET`."""
    if body.project_id is not None:
        require(work, actor, Role.EDITOR, project_id=body.project_id)
    return logins.issue_token(work.store, actor.user_id, body)


@account_api.delete("/account/tokens/{token_id}")
def revoke_token(actor: InPerson, work: Work, token_id: Id) -> None:
    logins.revoke_token(work.store, actor.user_id, token_id)


def _client(request: Request) -> str:
    return request.client.host if request.client else ""


users_api = JsonRouter("Users and members")

_MEMBERS = "/projects/{project_id}/members"


@users_api.get("/users")
def list_users(actor: InstanceAdmin, work: Work) -> list[User]:
    return users.list_users(work.store)


@users_api.post("/users", status_code=201)
def add_user(actor: InstanceAdmin, work: Work, body: users.NewUser) -> User:
    """Add a user. This needs a login: an API token is refused."""
    require_person(actor, "add a user")
    if actor.known_by == "loopback":
        raise ConflictError(users.FIRST_ADMIN)
    return users.add_user(
        work.store, body.name, body.password.get_secret_value(), is_admin=body.is_admin
    )


@users_api.patch("/users/{user_id}")
def change_user(actor: InstanceAdmin, work: Work, user_id: Id, body: users.UserChange) -> User:
    """An API token can demote a user, but neither promote one nor set a password."""
    if body.is_admin or body.password is not None:
        require_person(actor, "promote a user or set a password")
    if user_id == actor.user_id and body.password is not None:
        raise ConflictError("Change your own password under “My account”.")
    return users.change_user(work.store, user_id, body)


@users_api.delete("/users/{user_id}")
def remove_user(actor: InstanceAdmin, work: Work, user_id: Id) -> None:
    """Their sessions, tokens and roles go with them. Their labels stay.

    The last Admin of a project cannot be removed.
    """
    users.remove_user(work.store, user_id)


@users_api.get(_MEMBERS)
def list_members(actor: Viewer, work: Work, project_id: Id) -> list[Member]:
    return users.list_members(work.store, project_id)


@users_api.post(_MEMBERS, status_code=201)
def add_member(actor: ProjectAdmin, work: Work, project_id: Id, body: users.NewMember) -> Member:
    """Add a member to a project. This needs a login: an API token is refused."""
    require_person(actor, "add a member")
    return users.add_member(work.store, project_id, body)


@users_api.put(_MEMBERS + "/{user_id}")
def change_role(
    actor: ProjectAdmin, work: Work, project_id: Id, user_id: Id, body: users.RoleChange
) -> Member:
    """An API token can lower a role, but not raise one."""
    return users.change_role(
        work.store, project_id, user_id, body.role, lambda: require_person(actor, "raise a role")
    )


@users_api.delete(_MEMBERS + "/{user_id}")
def remove_member(actor: ProjectAdmin, work: Work, project_id: Id, user_id: Id) -> None:
    users.remove_member(work.store, project_id, user_id)


hosts_api = JsonRouter("API hosts")


@hosts_api.get("/hosts")
def list_hosts(actor: SignedIn, work: Work) -> list[ApiHost]:
    """List the allowed hosts with the names of their secrets. Values are never returned."""
    return api_hosts.list_hosts(work.store)


@hosts_api.post("/hosts", status_code=201)
def allow_host(actor: InstanceAdmin, work: Work, body: api_hosts.NewHost) -> ApiHost:
    return api_hosts.allow_host(work.store, body)


@hosts_api.delete("/hosts/{host_id}")
def remove_host(actor: InstanceAdmin, work: Work, host_id: Id) -> None:
    """Remove a host and its secrets."""
    api_hosts.remove_host(work.store, host_id)


@hosts_api.post("/hosts/{host_id}/secrets")
def save_secret(actor: InstanceAdmin, work: Work, host_id: Id, body: api_hosts.NewSecret) -> None:
    """Save a secret for a host, replacing any of the same name."""
    api_hosts.save_secret(work.store, host_id, body)


@hosts_api.delete("/hosts/{host_id}/secrets/{secret_id}")
def remove_secret(actor: InstanceAdmin, work: Work, host_id: Id, secret_id: Id) -> None:
    api_hosts.remove_secret(work.store, host_id, secret_id)


pages = page_router()

# Browsers read //host and /\host as another site, and skip tabs and line breaks.
_OWN_PATH = re.compile(r"/(?![/\\])[!-z|~]*")


@pages.get("/login")
def login_page(actor: Public, request: Request) -> Response:
    if actor.known_by == "nothing":
        return render(request, "login.html", has_users=needs_login(request))
    wanted = request.query_params.get("next", "")
    return RedirectResponse(wanted if _OWN_PATH.fullmatch(wanted) else "/", 303)


@pages.get("/account")
def account_page(actor: InPerson, work: Work, request: Request) -> Response:
    visible = {
        each.id: each.name for each in projects.list_projects(work) if actor.can_view(each.id)
    }
    own = logins.list_tokens(work.store, actor.user_id)
    return render(request, "account.html", tokens=own, projects=visible)


@pages.get("/users")
def user_list(actor: InstanceAdmin, work: Work, request: Request) -> Response:
    return render(request, "users.html", users=users.list_users(work.store))


@pages.get("/projects/{project_id}/members")
def member_list(actor: Viewer, work: Work, request: Request, project_id: Id) -> Response:
    return render(
        request,
        "members.html",
        project=projects.get_project(work, project_id),
        members=users.list_members(work.store, project_id),
    )


@pages.get("/hosts")
def host_list(actor: SignedIn, work: Work, request: Request) -> Response:
    return render(request, "hosts.html", hosts=api_hosts.list_hosts(work.store))
