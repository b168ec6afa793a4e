"""Users, and their roles in projects."""

from evalign.accounts import users
from evalign.core.errors import ConflictError
from evalign.core.inputs import Id
from evalign.store.accounts import Member, User
from evalign.studio.access import InstanceAdmin, ProjectAdmin, Viewer, require_person
from evalign.studio.routing import JsonRouter, Work

router = JsonRouter("Users and members")

_MEMBERS = "/projects/{project_id}/members"


@router.get("/users")
def list_users(actor: InstanceAdmin, work: Work) -> list[User]:
    return users.list_users(work.store)


@router.post("/users", status_code=201)
def add_user(actor: InstanceAdmin, work: Work, body: users.NewUser) -> User:
    """It needs a login: an API token is refused."""
    require_person(actor, "add a user")
    if actor.known_by == "loopback":
        raise ConflictError(users.FIRST_ADMIN)
    return users.add_user(
        work.store, body.name, body.password.get_secret_value(), is_admin=body.is_admin
    )


@router.patch("/users/{user_id}")
def change_user(actor: InstanceAdmin, work: Work, user_id: Id, body: users.UserChange) -> User:
    """An API token can demote a user, but neither promote one nor set a password."""
    if body.is_admin or body.password is not None:
        require_person(actor, "promote a user or set a password")
    if user_id == actor.user_id and body.password is not None:
        raise ConflictError("Change your own password under “My account”.")
    return users.change_user(work.store, user_id, body)


@router.delete("/users/{user_id}")
def remove_user(actor: InstanceAdmin, work: Work, user_id: Id) -> None:
    """Their sessions, tokens and roles go with them. Their labels stay.

    The last Admin of a project cannot be removed.
    """
    users.remove_user(work.store, user_id)


@router.get(_MEMBERS)
def list_members(actor: Viewer, work: Work, project_id: Id) -> list[Member]:
    return users.list_members(work.store, project_id)


@router.post(_MEMBERS, status_code=201)
def add_member(actor: ProjectAdmin, work: Work, project_id: Id, body: users.NewMember) -> Member:
    """It needs a login: an API token is refused."""
    require_person(actor, "add a member")
    return users.add_member(work.store, project_id, body)


@router.put(_MEMBERS + "/{user_id}")
def change_role(
    actor: ProjectAdmin, work: Work, project_id: Id, user_id: Id, body: users.RoleChange
) -> Member:
    """An API token can lower a role, but not raise one."""
    return users.change_role(
        work.store, project_id, user_id, body.role, lambda: require_person(actor, "raise a role")
    )


@router.delete(_MEMBERS + "/{user_id}")
def remove_member(actor: ProjectAdmin, work: Work, project_id: Id, user_id: Id) -> None:
    users.remove_member(work.store, project_id, user_id)
