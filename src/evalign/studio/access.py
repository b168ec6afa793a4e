"""Who may do what. Every route names its rule as the type of its `actor` parameter."""

import hmac
import re
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute

from evalign.accounts.logins import NotLoggedInError
from evalign.accounts.users import FIRST_ADMIN
from evalign.core.errors import InputError, NotFoundError
from evalign.core.inputs import LARGEST_ID
from evalign.studio.actors import TOKEN_FILE, follow_link, identify, local_actor, needs_login
from evalign.studio.actors import Actor as Actor
from evalign.studio.actors import Role as Role
from evalign.studio.address import is_loopback
from evalign.studio.services.projects import OWNERS, project_of
from evalign.studio.services.workspace import Workspace

_LOG_IN = "You are not logged in. A script sends `Authorization: Bearer TOKEN`."
_USE_THE_LOCAL_TOKEN = (
    "This studio needs its token. Open the link that `evalign studio` printed. A script sends "
    f"`Authorization: Bearer TOKEN`, with the token from the file {TOKEN_FILE} in EVALIGN_HOME "
    "(.evalign by default)."
)


class ForbiddenError(InputError):
    pass


def require(workspace: Workspace, actor: Actor, role: Role, **ids: int) -> None:
    """Check the project of each object. Routes call this for ids in a body or a query."""
    for kind, object_id in ids.items():
        project_id = project_of(workspace, kind, object_id)
        if not actor.can_view(project_id):
            raise NotFoundError(OWNERS[kind][0])
        if not actor.has(role, project_id):
            raise ForbiddenError(f"This needs the role {role.name.title()} in the project.")


def require_instance_admin(actor: Actor, deed: str = "do this") -> None:
    if not actor.is_instance_admin:
        raise ForbiddenError(f"Only an instance admin may {deed}.")


def require_person(actor: Actor, deed: str) -> None:
    """Refuse an API token. Access that a leaked token granted would outlast its revocation."""
    if actor.known_by == "token":
        raise ForbiddenError(f"An API token cannot {deed}. Log in to the studio to do that.")


@dataclass(frozen=True)
class Rule:
    name: str
    role: Role | None = None
    """Needed in the project that the path's ids lead to."""

    async def __call__(self, request: Request) -> Actor:
        """Hand the route the actor that `CheckedRoute` has let in."""
        actor: Actor = request.state.actor
        return actor

    def check(self, request: Request) -> None:
        is_open = self.name == "trace sender" and _takes_any_traces(request)
        actor = request.state.actor = local_actor() if is_open else identify(request)
        if self.name == "public":
            return
        self._check_proof(actor, request)
        if self.name == "instance admin":
            require_instance_admin(actor)
        if self.role:
            given = request.path_params
            ids = {kind: _read_id(kind, given[kind]) for kind in OWNERS if kind in given}
            require(request.app.state.workspace, actor, self.role, **ids)

    def _check_proof(self, actor: Actor, request: Request) -> None:
        if actor.known_by == "nothing":
            raise NotLoggedInError(_LOG_IN if needs_login(request) else _USE_THE_LOCAL_TOKEN)
        if actor.known_by == "session" and request.method != "GET":
            sent = request.headers.get("x-csrf-token", "")
            if not hmac.compare_digest(sent.encode(), actor.csrf_token.encode()):
                raise ForbiddenError("The CSRF token is missing or out of date. Reload the page.")
        if actor.traces_only and self.name != "trace sender":
            raise ForbiddenError("This token can only send traces.")
        if self.name == "in person":
            require_person(actor, "manage sessions, passwords or tokens")
        if self.name == "in person" and actor.known_by == "loopback":
            raise ForbiddenError(f"This studio has no accounts. {FIRST_ADMIN}")


Public = Annotated[Actor, Depends(Rule("public"))]
SignedIn = Annotated[Actor, Depends(Rule("signed in"))]
InPerson = Annotated[Actor, Depends(Rule("in person"))]
"""Logged in with a password, so that a leaked token cannot make itself a successor."""
TraceSender = Annotated[Actor, Depends(Rule("trace sender"))]
Viewer = Annotated[Actor, Depends(Rule("viewer", Role.VIEWER))]
Editor = Annotated[Actor, Depends(Rule("editor", Role.EDITOR))]
ProjectAdmin = Annotated[Actor, Depends(Rule("project admin", Role.ADMIN))]
InstanceAdmin = Annotated[Actor, Depends(Rule("instance admin"))]


class CheckedRoute(APIRoute):
    """A route that applies its access rule before FastAPI reads and parses the body."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        rule, handle = rule_of(self), super().get_route_handler()

        async def check_and_handle(request: Request) -> Response:
            if request.method == "GET" and "token" in request.query_params:
                return await run_in_threadpool(follow_link, request)
            await run_in_threadpool(rule.check, request)
            return await handle(request)

        return check_and_handle


def rule_of(route: APIRoute) -> Rule:
    """Return a route's access rule.

    Raise TypeError unless it has exactly one that fits its path.
    """
    if not isinstance(route, CheckedRoute):
        raise TypeError(f"{route.path} must be a CheckedRoute for its access rule to apply")
    rules = [each.call for each in route.dependant.dependencies if isinstance(each.call, Rule)]
    names_project = any(f"{{{kind}}}" in route.path for kind in OWNERS)
    if len(rules) != 1 or names_project != (rules[0].role is not None):
        raise TypeError(f"{route.path} needs one access rule that fits the ids in its path")
    return rules[0]


def _takes_any_traces(request: Request) -> bool:
    """With no users, programs on this machine send traces without a token.

    `Guards` has already refused what shows signs of a proxy.
    """
    client = request.client
    return not needs_login(request) and client is not None and is_loopback(client.host)


def _read_id(kind: str, text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,10}", text) or int(text) > LARGEST_ID:
        raise NotFoundError(OWNERS[kind][0])
    return int(text)
