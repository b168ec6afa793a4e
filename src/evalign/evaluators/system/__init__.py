"""The system evaluators. Each file here defines one as `DEFINITION`, and is found by that."""

import pkgutil
import re
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import get_args

from evalign.core.errors import InputError, did_you_mean
from evalign.evaluators.definition import Category, Definition


@cache
def system_evaluators() -> Mapping[str, Definition]:
    """Return them all by name, grouped by category."""
    found = [system_evaluator(name) for name in _file_names()]
    found.sort(key=lambda definition: get_args(Category).index(definition.category))
    return {definition.name: definition for definition in found}


def system_evaluator(name: str) -> Definition:
    """Load one, whatever the case or spacing of its name."""
    file_name = re.sub(r"[\s-]+", "_", name.strip().lower())
    if file_name not in _file_names():
        raise InputError(
            f"There is no evaluator '{name}'.{did_you_mean(file_name, _file_names())} "
            "`evalign evaluators` lists them."
        )
    definition: Definition = import_module(f"{__name__}.{file_name}").DEFINITION
    return definition


@cache
def _file_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__)]
