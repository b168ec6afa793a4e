"""`evalign user`: the studio's accounts, managed from the server."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from evalign.cli.common import AsJson, note, print_json
from evalign.core.errors import InputError

if TYPE_CHECKING:
    from evalign.api.workspace.base import Workspace

Name = Annotated[str, typer.Argument(metavar="NAME", help="The user's name.")]
FromStdin = Annotated[
    bool, typer.Option("--password-stdin", help="Read the password from standard input.")
]
FromVariable = Annotated[
    str | None,
    typer.Option(
        "--password-env", metavar="VARIABLE", help="Read the password from this variable."
    ),
]


def register(app: typer.Typer) -> None:
    group = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
    for command in (add, reset, token, remove):
        group.command()(command)
    group.command("list")(list_all)
    app.add_typer(group, name="user", help="Manage the studio's accounts.")


def add(
    name: Name,
    admin: Annotated[bool, typer.Option("--admin", help="Make an instance admin.")] = False,
    from_stdin: FromStdin = False,
    variable: FromVariable = None,
) -> None:
    """Add a user. The first is an instance admin, and from then on the studio needs a login."""
    from evalign.api.workspace.passwords import checked_name
    from evalign.api.workspace.users import add_user, has_accounts

    name = checked_name(name)
    with _workspace() as workspace:
        is_first = not has_accounts(workspace)
        user = add_user(workspace, name, _password(from_stdin, variable), is_admin=admin)
        kind = "instance admin" if user.is_admin else "user"
        note(f"Added the {kind} '{user.name}' to {workspace.store.location}.")
    if is_first:
        note(
            "The studio now needs a login. Its columns use only the keys stored on its Models "
            "page and the hosts allowed on its API hosts page, and no environment variables."
        )


def reset(name: Name, from_stdin: FromStdin = False, variable: FromVariable = None) -> None:
    """Set a user's password, end their sessions and lift any wait after failed logins."""
    from pydantic import SecretStr

    from evalign.api.workspace.users import UserChange, change_user, user_named

    with _workspace() as workspace:
        user = user_named(workspace, name)
        password = SecretStr(_password(from_stdin, variable))
        change_user(workspace, user.id, UserChange(password=password))
    note(f"Set the password of '{user.name}' and ended their sessions. Their API tokens stay.")


def token(name: Name) -> None:
    """Print a new API token that acts as the user. "My account" in the studio revokes it."""
    from evalign.api.workspace.tokens import NewToken, issue_token
    from evalign.api.workspace.users import user_named

    with _workspace() as workspace:
        user = user_named(workspace, name)
        print(issue_token(workspace, user.id, NewToken(name="Command line")).secret)


def remove(
    name: Name,
    new_admin: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Who takes over the projects that have no other Admin."),
    ] = None,
) -> None:
    """Remove a user with their sessions, tokens and roles. Their labels stay."""
    from evalign.api.workspace.users import LastProjectAdminError, remove_user, user_named

    with _workspace() as workspace:
        user = user_named(workspace, name)
        try:
            remove_user(workspace, user.id, user_named(workspace, new_admin) if new_admin else None)
        except LastProjectAdminError as error:
            raise InputError(f"{error} Or name another user with --new-admin NAME.") from None
    note(f"Removed '{user.name}'.")


def list_all(as_json: AsJson = False) -> None:
    """List the users."""
    from evalign.api.workspace.users import FIRST_ADMIN, list_users

    with _workspace() as workspace:
        users = list_users(workspace)
    if as_json:
        print_json(users)
    elif users:
        print("\n".join(user.name + " (instance admin)" * user.is_admin for user in users))
    else:
        note(f"There are no users. {FIRST_ADMIN}")


@contextmanager
def _workspace() -> Iterator["Workspace"]:
    from evalign.api.workspace.base import Workspace
    from evalign.store.database import open_store

    with open_store() as store:
        yield Workspace(store)


def _password(from_stdin: bool, variable: str | None) -> str:
    """Never an argument, which other users and the shell's history would see."""
    if from_stdin and variable:
        raise InputError("Give --password-stdin or --password-env, not both.")
    if variable:
        if not os.environ.get(variable):
            raise InputError("The variable that --password-env names is empty or not set.")
        return os.environ[variable].rstrip("\r\n")
    if from_stdin:
        try:
            return sys.stdin.buffer.readline().decode("utf-8-sig").rstrip("\r\n")
        except UnicodeDecodeError:
            raise InputError("The password on standard input is not UTF-8 text.") from None
    if not sys.stdin.isatty():
        raise InputError(
            "There is no terminal to ask for the password in. "
            "Use --password-stdin or --password-env VARIABLE."
        )
    return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
