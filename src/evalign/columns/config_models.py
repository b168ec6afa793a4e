"""Checking a config's models. A config may be untrusted, so it cannot redirect a key."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from evalign.columns.config import Config
from evalign.core.errors import InputError
from evalign.evaluators.base import ColumnSpec
from evalign.providers.connections import (
    SETTINGS_FILE,
    Connection,
    header_variables,
    load_connections,
)
from evalign.providers.endpoints import locate
from evalign.providers.models import LOCAL
from evalign.providers.services import SERVICES
from evalign.providers.settings import ModelOptions


def config_models(
    config: Config,
    specs: Sequence[ColumnSpec],
    options: ModelOptions,
    own: Mapping[str, Connection] | None = None,
    studio: Mapping[str, Connection] | None = None,
) -> dict[str, Connection]:
    """Return the config's models, each with the key that the user has chosen for its address.

    `specs` are all columns of the run, `options` the user's `model`, `base_url` and
    `api_key_env`, and `own` the user's named models if they are not those of evalign.yaml.
    A global evaluator calls its model by the name that it has among those of the `studio`.
    """
    used = {spec.chosen_model for spec in specs}
    connected = {name: c for name, c in (studio or {}).items() if name in used and "/" not in name}
    apis = [spec for spec in config.specs if spec.origin and config.file]
    if not (apis or config.models or connected):
        return {}
    own = load_connections() if own is None else own
    for api in apis:
        _check_headers(api, config, own, options)
    given = {name: c for name, c in connected.items() if name not in own} | config.models
    models = {name: _with_own_key(name, each, own) for name, each in given.items()}
    if (variable := options.api_key_env) and _has_one_address(models, specs, options):
        return {name: c.model_copy(update={"api_key_env": variable}) for name, c in models.items()}
    return models


def _with_own_key(name: str, given: Connection, own: Mapping[str, Connection]) -> Connection:
    if "/" in name or name == LOCAL:
        raise InputError(
            f"The config gives a model the name '{name}', which already has a meaning. "
            f"Choose a name that has no / and is not '{LOCAL}'."
        )
    if name in own:
        if locate(name, own[name]).identity != locate(name, given).identity:
            raise InputError(
                f"'{name}' is one model in the config and another in your own models. "
                "Rename one of them, or delete it from the config's `models` to use yours."
            )
        return own[name]
    address = _address(given)
    for known in own.values():
        access = known.model_dump(include={"api_key_env", "headers", "sign_in"}, exclude_none=True)
        if access and _address(known) == address:
            return given.model_copy(update=access)
    usual = given.model_copy(update={"base_url": None})
    # The provider's key goes to this address anyway.
    return usual if _is_same_address(usual, given) else given


def _is_same_address(one: Connection, other: Connection) -> bool:
    try:
        ends = [locate(each.model, each) for each in (one, other)]
    except InputError:
        return False
    return len({(end.url, end.query, end.starts_with_responses) for end in ends}) == 1


def _has_one_address(
    models: Mapping[str, Connection], specs: Sequence[ColumnSpec], options: ModelOptions
) -> bool:
    """Tell whether the config names only one server, so that `api_key_env` must be for that one."""
    if options.model or options.base_url or os.environ.get("EVALIGN_MODEL"):
        return False
    used = {
        spec.chosen_model or "" for spec in specs if spec.chosen_model or spec.model_kind == "chat"
    } - {LOCAL}
    return used <= models.keys() and len({_address(models[name]) for name in used}) == 1


def _check_headers(
    api: ColumnSpec, config: Config, own: Mapping[str, Connection], options: ModelOptions
) -> None:
    """Refuse an API column that would send a model's key to any server but that model's."""
    target = _origin(api.origin or "")
    for variable in api.secret_names:
        addresses = list(_addresses_of_key(variable, own, options))
        is_guarded = addresses or variable.startswith("EVALIGN_")
        if is_guarded and target not in map(_origin, addresses):
            raise InputError(
                f"{config.file}: '{api.name}' would send your {variable} to {api.origin}. "
                "If you want that, copy the key to a variable of another name and use that in "
                f"the header, or move the column to {SETTINGS_FILE} and give that as the config."
            )


def _addresses_of_key(
    variable: str, own: Mapping[str, Connection], options: ModelOptions
) -> Iterable[str]:
    for provider in SERVICES:
        if variable in SERVICES[provider].secret_variables:
            yield _address(Connection(model=f"{provider}/any"))
    for known in own.values():
        if variable in (known.api_key_env, *header_variables(known.headers or {})):
            yield _address(known)
    if variable == options.api_key_env:
        yield options.base_url or ""


def _address(connection: Connection) -> str:
    with suppress(InputError):  # a model without a valid address is refused when it is used
        return locate(connection.model, connection).url
    return ""


def _origin(url: str) -> tuple[str, str]:
    scheme, host = urlsplit(url.strip().lower())[:2]
    return scheme, host.removesuffix(":443" if scheme == "https" else ":80")
