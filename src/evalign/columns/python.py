"""Loading the Python evaluators that a command names.

Only the command line, the library and config files lead to code. Whatever else names an
evaluator, such as the studio or the queue, finds only what the registry offers.
"""

import inspect
from pathlib import Path
from typing import Any

from evalign.core.errors import InputError
from evalign.core.remedies import option
from evalign.evaluators import registry
from evalign.evaluators.base import NamedEvaluator
from evalign.evaluators.python import PythonEvaluator, as_evaluator
from evalign.evaluators.score import is_evaluator
from evalign.evaluators.source_code import unwrapped

offered_modules: list[str] = []
"""What `offer_module` was given, for a child process to offer too."""


def load_evaluator(reference: str, folder: Path) -> type[NamedEvaluator]:
    """Import `FILE.py:ATTR`, whose path is relative to `folder`, or `MODULE:ATTR`."""
    from evalign.targets.agents.loading import load_attribute

    module, _, attribute = reference.rpartition(":")
    if module.endswith(".py"):
        module = str(folder / module)
    home, found = load_attribute(f"Evaluator '{reference}'", module, attribute)
    name = attribute.rpartition(".")[2]
    return as_evaluator(found, name, f"{home.__name__}:{attribute}")


def offer_module(name_or_path: str) -> list[str]:
    """Register the evaluators of a module, and return their names."""
    from evalign.targets.agents import load_module

    module, offered = load_module(name_or_path), []
    for name in getattr(module, "__all__", [*vars(module)]):
        value = getattr(module, name, None)
        if name.startswith("_") or value is PythonEvaluator or not callable(value):
            continue
        is_own = unwrapped(value).__module__ == module.__name__ or hasattr(module, "__all__")
        if is_evaluator(value) or (
            is_own and not inspect.isclass(value) and _has_parameters(value)
        ):
            try:
                evaluator = as_evaluator(value, name, f"{module.__name__}:{name}")
                offered.append(evaluator.model_fields["use"].default)
                registry.register(registry.plain_name(offered[-1]), evaluator)
            except InputError as error:
                raise InputError(f"{option('eval_funcs', name_or_path)}: {error}") from None
    if not offered:
        raise InputError(
            f"{option('eval_funcs', name_or_path)}: it has no evaluator. Define a function in it "
            "whose name does not start with an underscore."
        )
    offered_modules.append(name_or_path)
    return offered


def _has_parameters(function: Any) -> bool:
    parameters = inspect.signature(function).parameters.values()
    return any(each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD) for each in parameters)


def offered_class(column: str, use: str, source: str) -> type[PythonEvaluator]:
    """Find the Python code for a stored column, ignoring a built-in evaluator of the same name."""
    found = registry.evaluator_class(use) if registry.is_offered(use) else None
    if found is None or not issubclass(found, PythonEvaluator):
        raise InputError(
            f"'{column}' is scored by the Python evaluator {use}, from "
            f"{source}, which is not offered here. Start the studio and "
            "each worker with `--funcs MODULE`, or install the package that has it."
        )
    return found
