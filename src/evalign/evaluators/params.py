"""Parameters of system evaluators, read alike from YAML, Python and a form's text fields."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from evalign.core.errors import InputError, did_you_mean
from evalign.core.jsontext import as_text


@dataclass(frozen=True, slots=True)
class Param:
    name: str
    description: str
    read: Callable[[Any], Any]
    """Returns the value in its one plain form, or raises InputError."""
    default: Any = None
    required: bool = False
    replaces: str | None = None
    """The variable that needs no column once this parameter is given."""


def read_params(owner: str, params: Sequence[Param], given: Mapping[str, Any]) -> dict[str, Any]:
    """Check the parameters that the user set. A blank one counts as not set."""
    known = {param.name: param for param in params}
    values = {}
    for name, value in given.items():
        if name not in known:
            raise InputError(
                f"{owner} has no parameter '{name}'.{did_you_mean(name, known)} "
                f"It takes: {', '.join(known) or 'none'}."
            )
        if value is not None and (value.strip() if isinstance(value, str) else value != []):
            try:
                values[name] = known[name].read(value)
            except InputError as error:
                raise InputError(f"{owner}, parameter '{name}': {error}") from None
    for param in params:
        if param.required and param.name not in values:
            raise InputError(
                f"{owner} needs the parameter '{param.name}'. In a --config file, write "
                f"`use: {owner}` with `params: {{{param.name}: ...}}`."
            )
    return values


def read_list(value: Any) -> list[str]:
    items = re.split(r"[,\n，、]", value) if isinstance(value, str) else value
    if isinstance(items, list | tuple) and all(type(item) in (str, int, float) for item in items):
        names = [name for item in items if (name := " ".join(str(item).split()))]
        if names:
            return list(dict.fromkeys(names))
    raise InputError("write a list, or text with commas between the items.")


def read_flag(value: Any) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "yes", "false", "no"):
        raise InputError(f"write true or false, not '{value}'.")
    return word in ("true", "yes")


def read_plain(value: Any) -> Any:
    """Keep any JSON value as it is."""
    return value if isinstance(value, str) else json.loads(as_text(value))


def read_choice(*choices: str) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        word = str(value).strip().lower()
        if word not in choices:
            raise InputError(f"write {' or '.join(choices)}, not '{value}'.")
        return word

    return read
