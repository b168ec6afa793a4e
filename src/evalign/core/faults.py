"""What is wrong in a document and where, in plain words, from pydantic's errors or our own."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

from evalign.core.errors import did_you_mean
from evalign.core.jsontext import to_json
from evalign.core.text import counted, shorten

if TYPE_CHECKING:
    from pydantic import BaseModel, ValidationError

Place = tuple[str | int, ...]
"""The keys and list positions that lead to a value."""

_MOST_SHOWN = 8
_KINDS: dict[type, str] = {str: "this text", list: "a list", dict: "a mapping"}
_WANTED = {
    "bool": "true or false",
    "dict": "a mapping of names to values",
    "float": "a number",
    "int": "a whole number",
    "list": "a list",
    "model": "a mapping of fields (name: value)",
    "string": "text (put it in quotes)",
    "tuple": "a list",
}


class Fault(NamedTuple):
    place: Place
    message: str


def describe_faults(
    faults: Iterable[Fault], source: str, line_of: Callable[[Place], int | None] = lambda _: None
) -> str:
    located = sorted(
        ((line_of(fault.place), fault) for fault in dict.fromkeys(faults)),
        key=lambda pair: pair[0] or 0,
    )
    lines = []
    for line, (place, message) in located[:_MOST_SHOWN]:
        path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place)
        where = f"{source}, line {line}" if line else source
        lines.append(": ".join(filter(None, (where, shorten(path.removeprefix(".")), message))))
    if len(located) > _MOST_SHOWN:
        lines.append(f"And {counted(len(located) - _MOST_SHOWN, 'more fault')}.")
    return "\n".join(lines)


def faults_of(error: "ValidationError", model: "type[BaseModel]", data: object) -> list[Fault]:
    problems = error.errors(include_url=False)
    faults = [Fault(_place_in(data, each["loc"]), _message(each, model)) for each in problems]
    # A misspelt field is one fault, although pydantic also finds the right one missing.
    suggestions = [
        (fault.place[:-1], fault.message)
        for fault, each in zip(faults, problems, strict=True)
        if each["type"] == "extra_forbidden"
    ]
    return [
        fault
        for fault, each in zip(faults, problems, strict=True)
        if each["type"] != "missing"
        or not any(
            place == fault.place and message.endswith(f" '{each['loc'][-1]}'?")
            for place, message in suggestions
        )
    ]


def _place_in(data: Any, location: Place) -> Place:
    """Drop the parts that are not in the data: names of union members, and missing fields."""
    place = []
    for part in location:
        in_list = isinstance(data, list | tuple) and isinstance(part, int) and part < len(data)
        if in_list or (isinstance(data, Mapping) and part in data):
            place.append(part)
            data = data[part]
    return tuple(place)


def _message(problem: Mapping[str, Any], model: "type[BaseModel]") -> str:
    kind, given, context = problem["type"], problem["input"], problem.get("ctx", {})
    shown = "nothing" if given is None else shorten(to_json(given), 60)
    if kind == "missing":
        return f"the field '{problem['loc'][-1]}' is missing. Add it."
    if kind == "extra_forbidden":
        name, known = str(problem["loc"][-1]), _fields_at(model, problem["loc"][:-1])
        hint = did_you_mean(name, known) or f" The fields are: {', '.join(known)}."
        return f"unknown field '{shorten(name)}'.{hint}"
    if kind in ("literal_error", "enum"):
        hint = did_you_mean(str(given), context["expected"].split("'")[1::2])
        return f"must be {context['expected']}, not {shown}.{hint}"
    if model.model_config.get("hide_input_in_errors"):  # it may hold a key
        shown = _KINDS.get(type(given), shown)
    if kind in ("value_error", "assertion_error"):
        return str(context["error"])
    if kind.endswith(("_type", "_parsing")) and (wanted := _WANTED.get(kind.split("_")[0])):
        return f"must be {wanted}, not {shown}."
    return f"{problem['msg'].replace('Input should', 'must')}, not {shown}."


def _fields_at(model: "type[BaseModel]", location: Place) -> dict[str, Any]:
    fields = fields_of([model])
    for part in location:
        if part in fields:
            fields = fields_of(_models_in(fields[str(part)]))
    return fields


def fields_of(models: "Iterable[type[BaseModel]]") -> dict[str, Any]:
    """Return each field's annotation, under the name that users write."""
    return {
        field.alias or name: field.annotation
        for model in models
        for name, field in model.model_fields.items()
    }


def _models_in(annotation: Any) -> "Iterator[type[BaseModel]]":
    if hasattr(annotation, "model_fields") and isinstance(annotation, type):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
