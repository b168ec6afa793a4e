"""The providers. A module here that defines `SERVICE` gives its name to `NAME/model`."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from evalign.providers.wire import Wire


def bearer(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"}


@dataclass(frozen=True, kw_only=True)
class Service:
    wire: Wire
    url: str | None
    """The base URL; None where each customer has their own."""
    url_variable: str | None = None
    """The variable that moves the service, and its key with it."""
    complete_url: Callable[[str], str] = str
    """Turns an address as users know it into the base URL."""
    key_variables: tuple[str, ...] = ()
    key_headers: Callable[[str], dict[str, str]] = bearer
    token_parameter: str = "max_tokens"
    extra_body: Mapping[str, Any] = field(default_factory=dict)
    embedding_batch: int = 256
    """Most texts in one request; 0 where there are no embeddings."""
    price_list: str | None = None
    """The provider's id in genai-prices."""


@cache
def service_names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(__path__))


def service_named(name: str) -> Service:
    service: Service = importlib.import_module(f"{__name__}.{name}").SERVICE
    return service
