"""The models of a queued run in a store with accounts, whose workers lend no variables."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from evalign.core.errors import InputError
from evalign.core.remedies import option
from evalign.evaluators.catalog import model_kind
from evalign.evaluators.specs import ApiSpec, ColumnSpec
from evalign.providers.connections import Connection
from evalign.providers.models import LOCAL
from evalign.store.accounts import has_accounts
from evalign.store.connections import stored_connections
from evalign.store.database import Store


def team_connections(
    store: Store, specs: Iterable[ColumnSpec], options: Mapping[str, Any]
) -> dict[str, Connection] | None:
    """The studio's connections, without their keys. None where there are no accounts."""
    with store.read() as connection:
        if not has_accounts(connection):
            return None
        stored = stored_connections(connection)
    named = {each.name: Connection.model_validate(each.settings) for each in stored}
    default = (options.get("model") or os.environ.get("EVALIGN_MODEL", "")).strip()
    used = {
        spec.model or (default if model_kind(spec) == "chat" else "")
        for spec in specs
        if not isinstance(spec, ApiSpec)
    }
    if used - {"", LOCAL, *named} or options.get("base_url") or options.get("api_key_env"):
        raise InputError(
            "This store has accounts, so its workers use only the models of the studio's Models "
            f"page ({', '.join([*named, LOCAL])}). Name one with {option('model')}, and leave "
            f"out {option('base_url')} "
            f"and {option('api_key_env')}."
        )
    return named
