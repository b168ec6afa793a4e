"""Checking case files without running anything."""

import inspect
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from evalign.cases.functions import BUILT_IN, Functions
from evalign.cases.loading import SUFFIXES, find_cases, load_case, parse_case
from evalign.cases.schema import TestCase
from evalign.core.errors import InputError
from evalign.evaluators.score import is_evaluator
from evalign.runs.testing.judging import EvalFuncs, known_functions

if TYPE_CHECKING:
    from evalign.columns.config import ConfigSource

StrPath = str | os.PathLike[str]


def validate_test_case(
    case: StrPath,
    eval_funcs: EvalFuncs | None = None,
    default_func: str | None = None,
    *,
    config: "ConfigSource | None" = None,
) -> TestCase:
    """Read and check a case, and return it with its labels filled in.

    Args:
        case: A file, or the YAML text itself.
        eval_funcs: Your own distance functions, by the names that cases give them.
        default_func: The function of conditions that name none.
        config: Custom evaluators that the case may name, as a path or a mapping.

    Raises:
        InputError: It names the line of each fault, and the nearest valid spelling.

    Example:
        evalign.validate_test_case("test_nodes: [{name: search}]").labels
    """
    functions = known_functions(eval_funcs, default_func, config)
    if isinstance(case, str) and not _is_path(case):
        return parse_case(case, "The case", functions)
    return load_case(Path(case), functions)


def faults_by_path(paths: Iterable[Path], functions: Functions) -> dict[str, str | None]:
    """Check every case in these files and folders. One that is valid maps to None."""
    faults: dict[str, str | None] = {}
    for path in paths:
        try:
            files = list(find_cases(path).values())
        except InputError as error:
            faults[str(path)], files = str(error), []
        for file in files:
            try:
                load_case(file, functions)
                faults[str(file)] = None
            except InputError as error:
                faults[str(file)] = str(error)
    return faults


def load_functions(module: StrPath | None) -> tuple[EvalFuncs | None, str | None]:
    """Read a module's EVAL_FUNCS, or else its public functions, and its DEFAULT_FUNC."""
    if module is None:
        return None, None
    from evalign.targets.agents import load_module

    names = vars(load_module(module))
    public = {
        name: value
        for name, value in names.items()
        if callable(value)
        and not name.startswith("_")
        and (is_evaluator(value) or not inspect.isclass(value))
        # `from operator import eq` is no wish to replace ours.
        and (name not in BUILT_IN or getattr(value, "__module__", None) == names["__name__"])
    }
    listed = names.get("EVAL_FUNCS", names.get("eval_funcs", public))
    return listed, names.get("DEFAULT_FUNC", names.get("default_func"))


def _is_path(text: str) -> bool:
    if "\n" in text or not text:
        return False
    return text.lower().endswith(SUFFIXES) or not re.search(r":(\s|$)|^\s*\{", text)
