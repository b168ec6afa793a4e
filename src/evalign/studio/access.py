"""Who may do what. Every route names its rule as the type of its `actor` parameter."""

import getpass
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Annotated

from fastapi import Depends, Request
from fastapi.routing import APIRoute

from evalign.api.workspace.base import LARGEST_ID, NotFoundError, Workspace
from evalign.api.workspace.owners import OWNERS, project_of
from evalign.core.errors import InputError


class Role(IntEnum):
    VIEWER = 1
    EDITOR = 2
    ADMIN = 3


class ForbiddenError(InputError):
    pass


@dataclass(frozen=True)
class Actor:
    """Templates ask it what to offer."""

    name: str
    is_instance_admin: bool = False
    roles: Mapping[int, Role] = field(default_factory=dict)
    """By project id."""

    def has(self, role: Role, project_id: int) -> bool:
        return self.is_instance_admin or self.roles.get(project_id, 0) >= role

    def can_view(self, project_id: int) -> bool:
        return self.has(Role.VIEWER, project_id)

    def can_edit(self, project_id: int) -> bool:
        return self.has(Role.EDITOR, project_id)

    def can_manage(self, project_id: int) -> bool:
        return self.has(Role.ADMIN, project_id)


def identify(request: Request) -> Actor:
    """On loopback there is one user, who may do everything."""
    try:
        name = getpass.getuser()
    except (KeyError, OSError):
        name = "local"
    return Actor(name, is_instance_admin=True)


def require(workspace: Workspace, actor: Actor, role: Role, **ids: int) -> None:
    """Check the project of each object. Routes call this for ids in a body or a query."""
    for kind, object_id in ids.items():
        project_id = project_of(workspace, kind, object_id)
        if not actor.can_view(project_id):
            raise NotFoundError(OWNERS[kind][0])
        if not actor.has(role, project_id):
            raise ForbiddenError(f"This needs the role {role.name.title()} in the project.")


@dataclass(frozen=True)
class Rule:
    name: str
    role: Role | None = None
    """Needed in the project that the path's ids lead to."""

    def __call__(self, request: Request) -> Actor:
        actor = request.state.actor = identify(request)
        if self.name == "instance admin" and not actor.is_instance_admin:
            raise ForbiddenError("Only an administrator of this studio may do this.")
        if self.role:
            given = request.path_params
            ids = {kind: _read_id(kind, given[kind]) for kind in OWNERS if kind in given}
            require(request.app.state.workspace, actor, self.role, **ids)
        return actor


Public = Annotated[Actor, Depends(Rule("public"))]
SignedIn = Annotated[Actor, Depends(Rule("signed in"))]
Viewer = Annotated[Actor, Depends(Rule("viewer", Role.VIEWER))]
Editor = Annotated[Actor, Depends(Rule("editor", Role.EDITOR))]
ProjectAdmin = Annotated[Actor, Depends(Rule("project admin", Role.ADMIN))]
InstanceAdmin = Annotated[Actor, Depends(Rule("instance admin"))]


def rule_of(route: APIRoute) -> Rule:
    """The app does not start with a route that has no rule, or one that misses its project."""
    rules = [each.call for each in route.dependant.dependencies if isinstance(each.call, Rule)]
    names_project = any(f"{{{kind}}}" in route.path for kind in OWNERS)
    if len(rules) != 1 or names_project != (rules[0].role is not None):
        raise TypeError(f"{route.path} needs one access rule that fits the ids in its path")
    return rules[0]


def _read_id(kind: str, text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,10}", text) or int(text) > LARGEST_ID:
        raise NotFoundError(OWNERS[kind][0])
    return int(text)
