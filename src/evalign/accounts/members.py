"""Who has which role in a project."""

from collections.abc import Callable
from typing import get_args

from sqlalchemy import Connection

from evalign.accounts.users import UserName, user_named
from evalign.core.errors import ConflictError, found
from evalign.core.inputs import Input
from evalign.store import accounts as queries
from evalign.store.accounts import Member, RoleName
from evalign.store.database import Store


class RoleChange(Input):
    role: RoleName


class NewMember(RoleChange):
    name: UserName


def list_members(store: Store, project_id: int) -> list[Member]:
    with store.read() as connection:
        return queries.members_of(connection, project_id)


def add_member(store: Store, project_id: int, wanted: NewMember) -> Member:
    user = user_named(store, wanted.name)
    with store.write() as connection:
        queries.lock_accounts(connection)
        if project_id in queries.roles_of(connection, user.id):
            raise ConflictError(f"'{user.name}' is a member already. Change their role instead.")
        queries.set_role(connection, project_id, user.id, wanted.role)
    return Member(user.id, user.name, wanted.role)


def change_role(
    store: Store,
    project_id: int,
    user_id: int,
    role: RoleName,
    check_raise: Callable[[], None],
) -> Member:
    """`check_raise` is called if the new role is higher than the present one, and may refuse."""
    with store.write() as connection:
        member = _free_to_become(connection, project_id, user_id, role)
        from_lowest = get_args(RoleName)
        if from_lowest.index(role) > from_lowest.index(member.role):
            check_raise()
        queries.set_role(connection, project_id, user_id, role)
    return Member(user_id, member.name, role)


def remove_member(store: Store, project_id: int, user_id: int) -> None:
    with store.write() as connection:
        _free_to_become(connection, project_id, user_id, None)
        queries.delete_member(connection, project_id, user_id)


def _free_to_become(
    connection: Connection, project_id: int, user_id: int, role: RoleName | None
) -> Member:
    queries.lock_accounts(connection)
    members = queries.members_of(connection, project_id)
    member = found(next((each for each in members if each.user_id == user_id), None), "member")
    if role != "admin" and [each for each in members if each.role == "admin"] == [member]:
        raise ConflictError("This is the project's last Admin. Make someone else one first.")
    return member
