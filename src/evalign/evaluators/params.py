"""Parameters of system evaluators, read alike from YAML, Python and a form's text fields."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar, cast

from evalign.core.errors import InputError, did_you_mean
from evalign.core.jsontext import as_text
from evalign.core.remedies import option, remedy

T = TypeVar("T")


@dataclass
class Param(Generic[T]):
    """A field of an evaluator that users set under `params`. `self.NAME` gives its value.

    class Length(NamedEvaluator):
        unit = Param("What is counted.", read_choice("words", "lines"), "words")
    """

    description: str
    read: Callable[[Any], T]
    """Returns the value in its one plain form, or raises InputError."""
    default: Any = None
    required: bool = False
    replaces: str | None = None
    """The variable that needs no column once this parameter is given."""
    name: str = field(init=False)

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, evaluator: Any, owner: type) -> T:
        value = self if evaluator is None else evaluator.params.get(self.name, self.default)
        return cast(T, value)

    @property
    def choices(self) -> tuple[str, ...]:
        return self.read.choices if isinstance(self.read, _Choice) else ()

    @property
    def kind(self) -> Literal["flag", "choice", "list", "texts", "text"]:
        """Decides which field a form shows for it."""
        if self.read is read_flag:
            return "flag"
        if self.read is read_list:
            return "list"
        if self.read is read_texts:
            return "texts"
        return "choice" if self.choices else "text"


def read_params(
    owner: str, params: Sequence[Param[Any]], given: Mapping[str, Any]
) -> dict[str, Any]:
    """Check the parameters that the user set. An empty one is a mistake, not the default."""
    known = {param.name: param for param in params}
    values = {}
    for name, value in given.items():
        if name not in known:
            raise InputError(
                f"{owner} has no parameter '{name}'.{did_you_mean(name, known)} "
                f"It takes: {', '.join(known) or 'none'}."
            )
        if _is_empty(value) and not known[name].required:
            default = "the ground truth" if known[name].replaces else "its default"
            raise InputError(
                f"{owner}, parameter '{name}': it is empty. Give it a value, or leave it out to "
                f"use {default}."
            )
        if not _is_empty(value):
            try:
                values[name] = known[name].read(value)
            except InputError as error:
                raise InputError(f"{owner}, parameter '{name}': {error}") from None
    for param in params:
        if param.required and param.name not in values:
            usual = (
                f"In the file that {option('config')} names, write `use: {owner}` with "
                f"`params: {{{param.name}: ...}}`."
            )
            raise InputError(
                f"{owner} needs the parameter '{param.name}'. {remedy('give_param', usual)}"
            )
    return values


def _is_empty(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, list | tuple) and not value)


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


def read_texts(value: Any) -> Any:
    """Read one text or a list of them."""
    if isinstance(value, list | tuple) and any(map(_is_empty, value)):
        raise InputError("one item of the list is empty. Fill it in, or remove it.")
    return read_plain(value)


@dataclass(frozen=True, slots=True)
class _Choice:
    choices: tuple[str, ...]

    def __call__(self, value: Any) -> str:
        word = str(value).strip().lower()
        if word not in self.choices:
            raise InputError(f"write {' or '.join(self.choices)}, not '{value}'.")
        return word


def read_choice(*choices: str) -> Callable[[Any], str]:
    return _Choice(choices)
