"""From a model's name to where it is served, and the one key that may go there."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from evalign.core.errors import InputError, did_you_mean
from evalign.providers.connections import Connection, Limits, Prices
from evalign.providers.secrets import hide
from evalign.providers.services import Service, service_named, service_names

HIDDEN = "[key hidden]"
SHORTEST_SECRET = 8
"""A shorter key is a placeholder such as "none", and hiding it would garble ordinary text."""

_VARIABLE_NAME = re.compile(r"[A-Z_][A-Z0-9_]{0,63}")
_MASKED_KEY = re.compile(r"(?<![\w-])[\w-]++\*{3,}+[\w-]*+")


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    name: str
    """As the user wrote it."""
    service: Service
    model: str
    """As the server knows it."""
    url: str
    query: str = field(repr=False)
    key: str | None = field(repr=False)
    key_advice: str
    """Tells the user where this endpoint's key comes from."""
    missing_key: bool
    prices: Prices | None
    limits: Limits | None

    @property
    def identity(self) -> str:
        return f"{self.url} {self.model}"

    @property
    def is_elsewhere(self) -> bool:
        """True for a gateway or a compatible server that stands in for the provider."""
        return self.service.url not in (None, self.url)

    @property
    def headers(self) -> dict[str, str]:
        keyed = self.service.key_headers(self.key) if self.key else {}
        return {"Content-Type": "application/json", **self.service.wire.headers, **keyed}

    def hide_key(self, text: str) -> str:
        if self.key and len(self.key) >= SHORTEST_SECRET:
            return hide(text, self.key, HIDDEN)
        return text

    def hide_secrets(self, error_text: str) -> str:
        """Servers echo what they were sent: whole, cut short, or with the middle masked."""
        values = (part.partition("=")[2] for part in self.query.split("&"))
        long_values = (value for value in values if len(value) >= SHORTEST_SECRET)
        for secret in filter(None, (self.key, *long_values)):
            if len(secret) < SHORTEST_SECRET:
                pattern = rf"(?<!\w){re.escape(secret)}(?!\w)"
            else:
                error_text = hide(error_text, secret, HIDDEN)
                pattern = rf"{re.escape(secret[:SHORTEST_SECRET])}[^\s'\"]*"
            error_text = re.sub(pattern, HIDDEN, error_text)
        return _MASKED_KEY.sub(HIDDEN, error_text)


def split_name(name: str, known_names: list[str]) -> tuple[str, str]:
    """Return the provider and the model of PROVIDER/NAME."""
    provider, slash, model = name.partition("/")
    if provider.lower() in service_names() and model.strip():
        return provider.lower(), model.strip()
    hint = did_you_mean(provider, service_names() if slash else ["local", *known_names])
    raise InputError(
        f"Unknown model '{name}'.{hint} Write PROVIDER/NAME ({', '.join(service_names())}; "
        "openai/NAME with --base-url for any compatible server), a name from evalign.yaml, "
        "or local."
    )


def locate(name: str, connection: Connection) -> Endpoint:
    provider, model = split_name(connection.model, [])
    service = service_named(provider)
    url, query = _address(name, service, connection.base_url)
    key, advice, required = _key(name, service, connection, url)
    if key and not (key.isascii() and key.isprintable()):
        raise InputError(f"The key for {name} holds characters that no key has. {advice}")
    return Endpoint(
        name=name,
        service=service,
        model=model,
        url=url,
        query=query,
        key=key or None,
        key_advice=advice,
        missing_key=required and not key,
        prices=connection.prices,
        limits=connection.limits,
    )


def _address(name: str, service: Service, base_url: str | None) -> tuple[str, str]:
    given = base_url or _variable(service.url_variable) or service.url
    if not given:
        raise InputError(f"{name} has no address. Set {service.url_variable} or pass --base-url.")
    address, _, query = given.strip().partition("?")
    url = service.complete_url(address.rstrip("/").removesuffix(service.wire.path))
    if "@" in url.split("://")[-1].partition("/")[0]:
        raise InputError(
            f"The address of {name} holds a user name or password. Remove it, and name the "
            "key's variable with --api-key-env."
        )
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or " " in url:
        raise InputError(
            f"'{address}' is not an address for {name}. Write it like http://localhost:8000/v1."
        )
    return url, query


def _key(name: str, service: Service, connection: Connection, url: str) -> tuple[str, str, bool]:
    """Return the key, where it comes from, and whether there has to be one."""
    if connection.key is not None:
        return connection.key.get_secret_value().strip(), f"Check the key of {name}.", False
    if variable := connection.api_key_env:
        # People paste the key itself here, so only what looks like a name is repeated.
        shown = variable if _VARIABLE_NAME.fullmatch(variable) else "the variable that it names"
        return _variable(variable), f"With --api-key-env or api_key_env, set {shown}.", True
    if connection.base_url or not service.key_variables:
        return "", "Name the variable that holds this server's key with --api-key-env.", False
    key = next(filter(None, map(_variable, service.key_variables)), "")
    return key, f"Set {service.key_variables[0]}.", service.url in (None, url)


def _variable(name: str | None) -> str:
    return os.environ.get(name, "").strip() if name else ""
