"""What workers are told about the models of a `score` command. It never holds a key."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from urllib.parse import parse_qsl

from evalign.core.errors import InputError
from evalign.core.remedies import option
from evalign.evaluators.columns import Column
from evalign.evaluators.specs import ApiSpec, ColumnSpec
from evalign.providers.connections import Connection, load_connections
from evalign.providers.headers import possible_secrets
from evalign.providers.models import LOCAL

_VARIABLE_NAME = re.compile(r"[A-Z_][A-Z0-9_]{0,63}")
_HARMLESS_PARAMETERS = {"api-version"}


def order_for(
    columns: Sequence[Column], options: Mapping[str, Any], more_named: Mapping[str, Connection]
) -> dict[str, Any]:
    """Spell out all that a model's name means here, so that a worker's own settings add nothing."""
    default = (options.get("model") or os.environ.get("EVALIGN_MODEL", "")).strip() or LOCAL
    used = {default, *(c.spec.model for c in columns if not isinstance(c.spec, ApiSpec))}
    known = {**load_connections(), **more_named}
    named = {name: each for name, each in known.items() if name in used}
    _refuse_keys(option("base_url"), options.get("base_url"), options.get("api_key_env"))
    for name, connection in named.items():
        _refuse_keys(f"the base_url of '{name}'", connection.base_url, connection.api_key_env)
        for header in possible_secrets(connection.headers or {}):
            raise InputError(
                f"A queued run stores the headers of '{name}' in the database, so {header} "
                "cannot hold its value. Put the value in an environment variable that the workers "
                "have, and write ${NAME} in its place, where NAME is that variable."
            )
    return {
        "concurrency": options.get("concurrency"),
        "models": {
            "default": default,
            "base_url": options.get("base_url"),
            "api_key_env": options.get("api_key_env"),
            "named": {name: each.model_dump(exclude_none=True) for name, each in named.items()},
        },
    }


def ordered_models(order: Mapping[str, Any]) -> dict[str, Any] | None:
    """The arguments of `Models` that an order states. None for a run of the studio."""
    if (models := order.get("models")) is None:
        return None
    named = {name: Connection.model_validate(each) for name, each in models["named"].items()}
    return {**models, "named": named}


def secret_names(specs: Iterable[ColumnSpec]) -> list[str]:
    """The variables that the headers of API columns refer to."""
    from evalign.evaluators.generated.requests import RequestTemplate

    apis = [spec for spec in specs if isinstance(spec, ApiSpec)]
    requests = [RequestTemplate(api.method, api.url, api.headers, api.body) for api in apis]
    return [name for request in requests for name in request.secret_names]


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
