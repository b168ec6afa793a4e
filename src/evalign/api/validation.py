"""Checking a case file without running anything."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from evalign.cases.functions import Functions
from evalign.cases.loading import SUFFIXES, load_case, parse_case
from evalign.cases.schema import TestCase


def validate_test_case(
    case: str | os.PathLike[str],
    eval_funcs: Mapping[str, Callable[..., Any]] | None = None,
    default_func: str | None = None,
) -> TestCase:
    """Read a case from a file or from YAML text, with its labels filled in.

    Raises InputError, naming the line and the nearest valid spelling of each fault.
    """
    functions = Functions(eval_funcs, default_func)
    if isinstance(case, str) and not _is_path(case):
        return parse_case(case, "The case", functions)
    return load_case(Path(case), functions)


def _is_path(text: str) -> bool:
    return text.lower().endswith(SUFFIXES) or not re.search(r":\s|[\n{]|^$", text)
