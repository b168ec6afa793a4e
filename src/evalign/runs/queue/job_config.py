"""What workers are told about the models of a `score` command. It never holds a key."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from urllib.parse import parse_qsl

from evalign.columns.column import Column
from evalign.core.errors import InputError
from evalign.core.remedies import option
from evalign.evaluators.base import ColumnSpec
from evalign.providers.connections import Connection, load_connections, possible_secrets
from evalign.providers.models import LOCAL
from evalign.providers.settings import ModelOptions
from evalign.store.accounts import has_accounts
from evalign.store.connections import stored_connections
from evalign.store.database import Store
from evalign.store.runs import RunOptions

_VARIABLE_NAME = re.compile(r"[A-Z_][A-Z0-9_]{0,63}")
_HARMLESS_PARAMETERS = {"api-version"}


def options_for_workers(
    options: RunOptions, columns: Sequence[Column], more_named: Mapping[str, Connection]
) -> RunOptions:
    """Spell out all that a model's name means here, so that a worker's own settings add nothing."""
    default = (options.model or os.environ.get("EVALIGN_MODEL", "")).strip() or LOCAL
    used = {default, *(c.spec.chosen_model for c in columns)}
    known = {**load_connections(), **more_named}
    named = {name: each for name, each in known.items() if name in used}
    _refuse_keys(option("base_url"), options.base_url, options.api_key_env)
    for name, connection in named.items():
        _refuse_keys(f"the base_url of '{name}'", connection.base_url, connection.api_key_env)
        for header in possible_secrets(connection.headers or {}):
            raise InputError(
                f"A queued run stores the headers of '{name}' in the database, so {header} "
                "cannot hold its value. Put the value in an environment variable that the workers "
                "have, and write ${NAME} in its place, where NAME is that variable."
            )
    settings = {name: each.model_dump(exclude_none=True) for name, each in named.items()}
    return replace(options, model=default, named=settings)


def team_connections(
    store: Store, specs: Iterable[ColumnSpec], options: ModelOptions
) -> dict[str, Connection] | None:
    """The studio's connections, without their keys. None where there are no accounts."""
    with store.read() as connection:
        if not has_accounts(connection):
            return None
        stored = stored_connections(connection)
    named = {each.name: Connection.model_validate(each.settings) for each in stored}
    default = (options.model or os.environ.get("EVALIGN_MODEL", "")).strip()
    used = {spec.chosen_model or (default if spec.model_kind == "chat" else "") for spec in specs}
    if used - {"", LOCAL, *named} or options.base_url or options.api_key_env:
        raise InputError(
            "This store has accounts, so its workers use only the models of the studio's Models "
            f"page ({', '.join([*named, LOCAL])}). Name one with {option('model')}, and leave "
            f"out {option('base_url')} "
            f"and {option('api_key_env')}."
        )
    return named


def _refuse_keys(place: str, base_url: str | None, variable: str | None) -> None:
    address, _, query = (base_url or "").partition("?")
    parameters = {name for name, _ in parse_qsl(query, keep_blank_values=True)}
    if parameters - _HARMLESS_PARAMETERS or "@" in address.split("://")[-1].partition("/")[0]:
        raise InputError(
            f"A queued run stores {place} in the database, so it cannot hold a password or a "
            f"query, where a key may be. Name the key's variable with {option('api_key_env')}."
        )
    if variable and variable not in os.environ and not _VARIABLE_NAME.fullmatch(variable):
        raise InputError(
            f"{option('api_key_env')} takes the name of a variable that the workers have, "
            "such as JUDGE_KEY, and never the key itself."
        )
