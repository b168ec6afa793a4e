"""Adding, changing and removing users, and their roles in projects."""

from collections.abc import Callable
from typing import Annotated, get_args

from pydantic import Field, SecretStr
from sqlalchemy import Connection

from evalign.accounts.passwords import (
    checked_name,
    folded_name,
    hash_new_password,
    hash_secret,
)
from evalign.core.errors import ConflictError, InputError, found
from evalign.core.inputs import Input
from evalign.core.text import counted
from evalign.store import accounts as queries
from evalign.store.accounts import Member, RoleName, User
from evalign.store.credentials import delete_attempts, delete_sessions
from evalign.store.database import Store, unique_name
from evalign.store.labels import free_reviewer_name

FIRST_ADMIN = "Make the first admin on the server with `evalign user add NAME`."

UserName = Annotated[str, Field(min_length=1, max_length=200)]


class LastProjectAdminError(ConflictError):
    def __init__(self, user: str, projects: list[str]) -> None:
        names = ", ".join(f"'{name}'" for name in projects)
        super().__init__(
            f"'{user}' is the only Admin of {counted(len(projects), 'project')}: {names}. "
            "First make someone else an Admin there, on the project's Members tab."
        )


class NewUser(Input):
    name: UserName
    password: SecretStr
    is_admin: bool = False


class UserChange(Input):
    is_admin: bool | None = None
    password: SecretStr | None = None
    """Setting one ends the user's sessions."""


def has_accounts(store: Store) -> bool:
    with store.read() as connection:
        return queries.has_accounts(connection)


def list_users(store: Store) -> list[User]:
    with store.read() as connection:
        return queries.all_users(connection)


def user_named(store: Store, name: str) -> User:
    with store.read() as connection:
        user = queries.find_user(connection, name=folded_name(name))
    if user is None:
        raise InputError(f"There is no user named '{name}'. An instance admin can add one.")
    return user


def add_user(store: Store, name: str, password: str, *, is_admin: bool = False) -> User:
    """The first user is always an admin."""
    name = checked_name(name)
    hashed = hash_new_password(password, name)
    with unique_name("a user", name), store.write() as connection:
        queries.lock_accounts(connection)
        is_first = not queries.has_accounts(connection)
        free_reviewer_name(connection, name)
        return queries.insert_user(connection, name, hashed, is_admin or is_first)


def change_user(store: Store, user_id: int, change: UserChange) -> User:
    with store.read() as connection:
        user = _user(connection, user_id)
    password = change.password
    hashed = None if password is None else hash_new_password(password.get_secret_value(), user.name)
    with store.write() as connection:
        queries.lock_accounts(connection)
        if change.is_admin is False:
            _check_not_last_admin(connection, user_id)
        if change.is_admin is not None:
            queries.update_user(connection, user_id, is_admin=change.is_admin)
        if hashed:
            queries.update_user(connection, user_id, password_hash=hashed)
            delete_sessions(connection, user_id=user_id)
            delete_attempts(connection, name_hash=hash_secret(user.name))
        return _user(connection, user_id)


def remove_user(store: Store, user_id: int, new_admin: User | None = None) -> None:
    """Their sessions, tokens and roles go with them. Their labels stay.

    `new_admin` becomes the Admin of the projects that would otherwise have none.
    """
    with store.write() as connection:
        queries.lock_accounts(connection)
        user = _user(connection, user_id)
        _check_not_last_admin(connection, user_id)
        projects = queries.projects_with_sole_admin(connection, user_id)
        for project_id in projects:
            if new_admin is None or new_admin.id == user_id:
                raise LastProjectAdminError(user.name, list(projects.values()))
            queries.set_role(connection, project_id, _user(connection, new_admin.id).id, "admin")
        free_reviewer_name(connection, user.name)
        queries.delete_user(connection, user_id)


def _user(connection: Connection, user_id: int) -> User:
    return found(queries.find_user(connection, id=user_id), "user")


def _check_not_last_admin(connection: Connection, user_id: int) -> None:
    if [user.id for user in queries.all_users(connection) if user.is_admin] == [user_id]:
        raise ConflictError("This is the last instance admin. Make someone else one first.")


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
        member = _member_to_change(connection, project_id, user_id, role)
        from_lowest = get_args(RoleName)
        if from_lowest.index(role) > from_lowest.index(member.role):
            check_raise()
        queries.set_role(connection, project_id, user_id, role)
    return Member(user_id, member.name, role)


def remove_member(store: Store, project_id: int, user_id: int) -> None:
    with store.write() as connection:
        _member_to_change(connection, project_id, user_id, None)
        queries.delete_member(connection, project_id, user_id)


def _member_to_change(
    connection: Connection, project_id: int, user_id: int, role: RoleName | None
) -> Member:
    """Lock and return the member. Refuse a change that would leave the project no admin."""
    queries.lock_accounts(connection)
    members = queries.members_of(connection, project_id)
    member = found(next((each for each in members if each.user_id == user_id), None), "member")
    if role != "admin" and [each for each in members if each.role == "admin"] == [member]:
        raise ConflictError("This is the project's last Admin. Make someone else one first.")
    return member
