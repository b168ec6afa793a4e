"""Users, and their roles in projects."""

from evalign.api.workspace import members, users
from evalign.api.workspace.base import ConflictError, Id
from evalign.store.accounts import Member, User
from evalign.studio.access import InstanceAdmin, ProjectAdmin, Viewer
from evalign.studio.routing import JsonRouter, Work

router = JsonRouter("Users and members")

_MEMBERS = "/projects/{project_id}/members"


@router.get("/users")
def list_users(actor: InstanceAdmin, work: Work) -> list[User]:
    return users.list_users(work)


@router.post("/users", status_code=201)
def add_user(actor: InstanceAdmin, work: Work, body: users.NewUser) -> User:
    if actor.known_by == "loopback":
        raise ConflictError(users.FIRST_ADMIN)
    return users.add_user(work, body.name, body.password.get_secret_value(), is_admin=body.is_admin)


@router.patch("/users/{user_id}")
def change_user(actor: InstanceAdmin, work: Work, user_id: Id, body: users.UserChange) -> User:
    if user_id == actor.user_id and body.password is not None:
        raise ConflictError("Change your own password under “My account”.")
    return users.change_user(work, user_id, body)


@router.delete("/users/{user_id}")
def remove_user(actor: InstanceAdmin, work: Work, user_id: Id) -> None:
    """Their sessions, tokens and roles go with them. Their labels stay."""
    users.remove_user(work, user_id)


@router.get(_MEMBERS)
def list_members(actor: Viewer, work: Work, project_id: Id) -> list[Member]:
    return members.list_members(work, project_id)


@router.post(_MEMBERS, status_code=201)
def add_member(actor: ProjectAdmin, work: Work, project_id: Id, body: members.NewMember) -> Member:
    return members.add_member(work, project_id, body)


@router.put(_MEMBERS + "/{user_id}")
def change_role(
    actor: ProjectAdmin, work: Work, project_id: Id, user_id: Id, body: members.RoleChange
) -> Member:
    return members.change_role(work, project_id, user_id, body.role)


@router.delete(_MEMBERS + "/{user_id}")
def remove_member(actor: ProjectAdmin, work: Work, project_id: Id, user_id: Id) -> None:
    members.remove_member(work, project_id, user_id)
