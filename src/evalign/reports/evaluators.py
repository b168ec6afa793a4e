"""The list of system evaluators, and the page of one."""

from collections.abc import Iterable
from typing import Any

from evalign.core.jsontext import as_text
from evalign.evaluators.base import NamedEvaluator
from evalign.evaluators.params import Param
from evalign.reports.terminal import console, table, text


def describe(definition: NamedEvaluator) -> dict[str, Any]:
    return {
        "name": definition.name,
        "category": definition.category,
        "description": definition.description,
        "variables": list(definition.variables),
        "optional_variables": list(definition.optional_variables),
        "params": {
            param.name: {
                "description": param.description,
                "required": param.required,
                "default": param.default,
            }
            for param in definition.parameters
        },
        "scale": definition.scale.to_dict(),
        "pass": str(definition.threshold) if definition.scale.has_pass_rule else None,
        "model_kind": definition.model_kind,
        "prompt": definition.prompt or None,
    }


def print_evaluators(definitions: Iterable[NamedEvaluator]) -> None:
    rows = [
        (text(each.name, "bold"), each.category, _variables(each), _result(each), each.description)
        for each in definitions
    ]
    listing = table(("Name", "Kind", "Variables", "Result", "Measures"), rows)
    listing.columns[0].no_wrap = True
    out = console()
    out.print(listing)
    out.print("\n`evalign evaluators NAME` shows one, with its parameters and prompt.")


def print_evaluator(definition: NamedEvaluator) -> None:
    out = console()
    out.print(text(definition.name, "bold"))
    out.print(f"{definition.description}\n")
    out.print(f"Variables: {_variables(definition)}")
    if definition.reads_source:
        out.print("           input is the source text, never a question")
    out.print(f"Result:    {_result(definition)}")
    for param in definition.parameters:
        out.print(f"Parameter: {param.name}. {param.description}{_default(param)}")
    if definition.prompt:
        out.print(text("\nPrompt (it cannot be changed)", "bold"))
        out.print(definition.prompt, soft_wrap=True)
    else:
        out.print("\nIt needs no judge.")


def _variables(definition: NamedEvaluator) -> str:
    optional = (f"[{name}]" for name in definition.optional_variables)
    return ", ".join((*definition.variables, *optional))


def _result(definition: NamedEvaluator) -> str:
    scale = definition.scale
    return f"{scale}, pass {definition.threshold}" if scale.has_pass_rule else str(scale)


def _default(param: Param[Any]) -> str:
    if param.required:
        return " Required."
    if param.default is None:
        return ""
    listed = isinstance(param.default, tuple)
    return f" Default: {'; '.join(param.default) if listed else as_text(param.default)}."
