"""The providers. A module here that defines `SERVICE` gives its name to `NAME/model`."""

import importlib
import importlib.util
import os
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from evalign.providers.wire import Wire


def bearer(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"}


def variable(*names: str) -> str:
    """Return the value of the first of these environment variables that is set."""
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), "")


@dataclass(frozen=True, repr=False)
class Credential:
    headers_for: Callable[[str, bytes], dict[str, str]]
    """Takes a request's URL and body."""
    secrets: tuple[str, ...]
    expires: float
    """Unix time."""


CredentialSource = Callable[[], Credential]
"""Returns a current credential. It may block."""


@dataclass(frozen=True, kw_only=True)
class SignIn:
    """How a cloud's own library gives credentials to a user who has set no key."""

    open: Callable[[str], CredentialSource]
    """Takes the base URL."""
    module: str
    extra: str
    """The extra of Evalign that installs the module."""
    variables: tuple[str, ...] = ()
    """The environment variables from which the library reads secrets."""
    advice: str

    @property
    def is_installed(self) -> bool:
        try:
            return importlib.util.find_spec(self.module) is not None
        except ImportError:
            return False


@dataclass(frozen=True, kw_only=True)
class Service:
    wire: Wire
    url: str | None
    """The base URL; None where each customer has their own."""
    url_variable: str | None = None
    """The variable that moves the service, and its key with it."""
    find_url: Callable[[], str] | None = None
    """Builds the address from the provider's other variables, such as a region."""
    complete_url: Callable[[str], str] = str
    """Turns an address as users know it into the base URL."""
    complete_model: Callable[[str], str] = str
    key_variables: tuple[str, ...] = ()
    key_headers: Callable[[str], dict[str, str]] = bearer
    bearer_variable: str | None = None
    """Holds a token that is sent as a bearer token, in place of a key."""
    sign_in: SignIn | None = None
    header_variables: Mapping[str, str] = field(default_factory=dict)
    """For each optional header, the variable that the provider's SDK reads it from."""
    custom_headers_variable: str | None = None
    """Holds further headers, one `Name: value` on each line."""
    token_parameter: str = "max_tokens"
    extra_body: Mapping[str, Any] = field(default_factory=dict)
    embedding_batch: int = 256
    """Most texts in one request; 0 where there are no embeddings."""
    price_list: str | None = None
    """The provider's id in genai-prices."""
    for_claude: "Service | None" = None
    """A cloud serves Claude at another address, in Anthropic's format."""

    def for_model(self, model: str) -> "Service":
        return self.for_claude if self.for_claude and "claude" in model.lower() else self

    @property
    def secret_variables(self) -> tuple[str, ...]:
        """Every environment variable that may hold a credential for this service."""
        signing_in = self.sign_in.variables if self.sign_in else ()
        others = filter(None, (self.bearer_variable, self.custom_headers_variable))
        return (*self.key_variables, *others, *signing_in)


@cache
def service_names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(__path__))


def service_named(name: str) -> Service:
    service: Service = importlib.import_module(f"{__name__}.{name}").SERVICE
    return service
