"""Names that a package exports without importing their modules until they are used."""

import sys
from collections.abc import Callable, Collection, Mapping
from importlib import import_module
from typing import Any


def lazy_exports(package: str, homes: Mapping[str, Collection[str]]) -> Callable[[str], Any]:
    """Return a package's `__getattr__`. It finds each module in `homes`, and the names listed."""

    def load(name: str) -> Any:
        if name in homes:
            return import_module(f"{package}.{name}")
        for home, names in homes.items():
            if name in names:
                value = getattr(import_module(f"{package}.{home}"), name)
                setattr(sys.modules[package], name, value)
                return value
        raise AttributeError(f"module '{package}' has no attribute '{name}'")

    return load
