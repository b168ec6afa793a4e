"""The one YAML reader and writer, for cases, configuration and trace logs.

`no`, `on`, `010`, `12:30` and dates stay text, and a repeated key is an error.
"""

import json
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

import yaml

from evalign.core.errors import InputError
from evalign.core.faults import Fault, Place, describe_faults, faults_of
from evalign.core.yamlevents import ESCAPED_TAG, MAX_DEPTH, load_yaml_documents, plain_value

if TYPE_CHECKING:
    from pydantic import BaseModel

__all__ = [
    "dump_yaml",
    "load_yaml",
    "load_yaml_documents",
    "parse_model",
    "refusal",
    "validate_model",
]

M = TypeVar("M", bound="BaseModel")

_OTHER_LINE_BREAKS = "\x85\u2028\u2029"
_ODD_CHARACTERS = re.compile(f"[{_OTHER_LINE_BREAKS}\ud800-\udfff]")
_MAPPING_START, _MAPPING_END = yaml.MappingStartEvent(None, None, True), yaml.MappingEndEvent()
_LIST_START, _LIST_END = yaml.SequenceStartEvent(None, None, True), yaml.SequenceEndEvent()


def load_yaml(text: str, source: str) -> Any:
    """Read one document; empty text is None."""
    documents = [item for item in load_yaml_documents(text, source) if item is not None]
    if len(documents) > 1:
        raise InputError(
            f"{source}: holds {len(documents)} YAML documents, separated by '---'. Keep one a file."
        )
    return documents[0] if documents else None


def parse_model(model: type[M], text: str, source: str) -> M:
    """Read YAML into a pydantic model. Errors name the file, the line and the nearest spelling."""
    return validate_model(model, load_yaml(text, source), source, text=text)


def validate_model(model: type[M], data: object, source: str, *, text: str | None = None) -> M:
    """Turn plain data into a pydantic model. With the YAML `text`, errors also name lines."""
    from pydantic import ValidationError

    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise refusal(faults_of(error, model, data), source, text) from None


def refusal(faults: Iterable[Fault], source: str, text: str | None = None) -> InputError:
    """Build the error for faults found in a document, which was read from `text` if given."""
    if text is None:
        return InputError(describe_faults(faults, source))
    roots = yaml.compose_all(text, yaml.CBaseLoader)
    root = next((node for node in roots if node.value), None)
    return InputError(describe_faults(faults, source, lambda place: _line_of(root, place)))


def _line_of(node: Any, place: Place) -> int:
    line: int = node.start_mark.line if node else 0
    for part in place:
        if isinstance(node, yaml.MappingNode):
            found = [pair for pair in node.value if pair[0].value == str(part)]
        elif isinstance(node, yaml.SequenceNode) and isinstance(part, int):
            found = [(item, item) for item in node.value[part : part + 1]]
        else:
            found = []
        if not found:
            break
        line, node = found[0][0].start_mark.line, found[0][1]
    return line + 1


def dump_yaml(value: object) -> str:
    """Write JSON-like data as one document that reads back equal, here and in PyYAML.

    A value of another type is written as its text.
    """
    events: list[yaml.Event] = [yaml.StreamStartEvent(), yaml.DocumentStartEvent()]
    _add_events(value, events, 1)
    events += [yaml.DocumentEndEvent(), yaml.StreamEndEvent()]
    text: str = yaml.emit(events, Dumper=yaml.CSafeDumper, allow_unicode=True, width=1 << 30)
    return text


def _add_events(value: object, events: list[yaml.Event], depth: int) -> None:
    if isinstance(value, str) or not isinstance(value, Mapping | list | tuple):
        events.append(_scalar_event(value))
    elif depth > MAX_DEPTH:
        raise InputError(f"A value is deeper than the nesting limit of {MAX_DEPTH} levels.")
    elif isinstance(value, Mapping):
        events.append(_MAPPING_START)
        for key, item in value.items():
            events.append(_scalar_event(key))
            _add_events(item, events, depth + 1)
        events.append(_MAPPING_END)
    else:
        events.append(_LIST_START)
        for item in value:
            _add_events(item, events, depth + 1)
        events.append(_LIST_END)


def _scalar_event(value: object) -> yaml.Event:
    if isinstance(value, str):
        text = str.__str__(value)
        return _short_text_event(text) if len(text) <= 80 else _text_event(text)
    if value is None or isinstance(value, int):
        text = json.dumps(value)
    elif isinstance(value, float):
        text = yaml.representer.SafeRepresenter().represent_float(float(value)).value
    else:
        return _text_event(str(value))
    return yaml.ScalarEvent(None, None, (True, False), text)


def _text_event(text: str) -> yaml.Event:
    odd = "" if text.isascii() else "".join(_ODD_CHARACTERS.findall(text))
    if odd.strip(_OTHER_LINE_BREAKS):
        return yaml.ScalarEvent(None, ESCAPED_TAG, (False, False), json.dumps(text))
    if odd or "\n" in text:
        style = "|" if not odd and text.strip() and not text.endswith("\n\n") else '"'
        return yaml.ScalarEvent(None, None, (False, True), text, style=style)
    older_rules = yaml.resolver.Resolver.yaml_implicit_resolvers.get(text[:1], ())
    bare = plain_value(text) is text and not any(rule.match(text) for _, rule in older_rules)
    return yaml.ScalarEvent(None, None, (bare, True), text)


_short_text_event = lru_cache(4096)(_text_event)
