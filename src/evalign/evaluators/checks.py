"""Checks that need no model: they hold the output against a parameter or the ground truth."""

import unicodedata
from collections.abc import Callable, Mapping
from typing import Any

from evalign.core.jsontext import as_text
from evalign.evaluators.definition import Ask, Definition, Inputs, Measure, Setup, scored
from evalign.evaluators.params import Param, read_flag
from evalign.evaluators.scales import BOOLEAN
from evalign.evaluators.score import Score

Check = Callable[[Any, Any, Mapping[str, Any]], tuple[bool, str]]
"""Takes the output, what is expected and the parameters; returns the verdict and its reason."""

_SPACES = str.maketrans("\u00a0\u202f", "  ")

IGNORE_CASE = Param("ignore_case", "Treat capitals and small letters alike.", read_flag, False)


def expectation(name: str, description: str, read: Callable[[Any], Any]) -> Param:
    """Define the parameter that says for all rows what `ground_truth` would say for each."""
    return Param(name, f"{description} Default: the ground truth.", read, replaces="ground_truth")


def code_check(
    *, name: str, description: str, params: tuple[Param, ...], check: Check
) -> Definition:
    """The first of `params` is the expectation."""

    def build(setup: Setup) -> Measure:
        fixed = setup.params[params[0].name]

        async def measure(inputs: Inputs, ask: Ask) -> Score:
            return scored(*check(inputs["output"], inputs.get("ground_truth", fixed), setup.params))

        return measure

    return Definition(
        name=name,
        category="check",
        description=description,
        variables=("output", "ground_truth"),
        scale=BOOLEAN,
        build=build,
        params=params,
        model_kind=None,
    )


def comparable(value: Any, *, ignore_case: bool) -> str:
    """Remove what depends on how a file was saved: line ends, no-break spaces, split accents."""
    text = unicodedata.normalize("NFC", as_text(value).replace("\r\n", "\n").translate(_SPACES))
    return text.casefold() if ignore_case else text
