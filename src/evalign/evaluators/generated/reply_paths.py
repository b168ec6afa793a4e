"""Picking one part of a JSON reply, as in `choices[0].message.content` or `hits[*].text`."""

import re
from collections.abc import Sequence
from typing import Any

from evalign.core.errors import InputError, MeasurementError
from evalign.core.text import shorten

_STEP = re.compile(r"""\.?(?:\[(?:"([^"]*)"|'([^']*)'|(-?\d+|\*))\]|([^.\[\]]+))""")


def parse_path(path: str) -> list[str]:
    text, steps, position = re.sub(r"^\$(?=[.\[]|$)", "", path.strip()), [], 0
    while position < len(text):
        step = _STEP.match(text, position)
        if step is None:
            raise InputError(f"'{path}' is no path. Write it like choices[0].message.content.")
        steps.append(next(part for part in step.groups() if part is not None))
        position = step.end()
    return steps


def follow(value: Any, steps: Sequence[str]) -> Any:
    for done, step in enumerate(steps, 1):
        if isinstance(value, dict) and step in value:
            value = value[step]
        elif isinstance(value, list) and step == "*":
            return [follow(item, steps[done:]) for item in value]
        elif isinstance(value, list) and _is_index(step, len(value)):
            value = value[int(step)]
        else:
            raise MeasurementError(
                "bad_path", f"The reply has no '{step}' where `path` looks for it: {_holds(value)}."
            )
    return value


def _is_index(step: str, length: int) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,9}", step)) and -length <= int(step) < length


def _holds(value: Any) -> str:
    if isinstance(value, dict):
        return f"the keys there are {shorten(', '.join(value), 200) or 'none'}"
    if isinstance(value, list):
        return f"there is a list of length {len(value)}"
    return "there is a single value"
