"""Builds values straight from libyaml's events. Use it through `yamltext`.

That is several times faster than PyYAML's constructor, and lets the limits act before a hostile
file has cost any memory.
"""

import base64
import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import yaml

from evalign.core.errors import InputError
from evalign.core.text import shorten

MAX_CHARACTERS = 128 << 20
MAX_DEPTH = 128
MAX_ALIAS_CHARACTERS = 16 << 20
"""How much longer a file may get with its aliases written out."""

_WORDS: dict[str, Any] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **{sign + word: math.inf for sign in ("", "+") for word in (".inf", ".Inf", ".INF")},
    **dict.fromkeys(("-.inf", "-.Inf", "-.INF"), -math.inf),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
}
# An exponent needs a point or a sign, so that an id such as 12e345 stays text.
_NUMBER = re.compile(
    r"[-+]?(?:(?P<whole>0|[1-9][0-9]{0,4000})"
    r"|(?:(?:0|[1-9][0-9]*)\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[1-9][0-9]*[eE][-+][0-9]+)"
)
_NUMBER_STARTS = "0123456789+-."
_STANDARD = "tag:yaml.org,2002:"
ESCAPED_TAG = "!escaped"  # text with a lone surrogate, which YAML cannot hold, written as JSON
_MERGE, _NO_KEY = object(), object()
_TOO_DEEP = f"deeper than the nesting limit of {MAX_DEPTH} levels. Flatten it."
_QUOTE_IT = "Put text that starts with a brace, bracket or other sign, or holds ': ', in quotes."


def plain_value(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] in _NUMBER_STARTS and (number := _NUMBER.fullmatch(text)):
        return int(text) if number["whole"] else float(text)
    return text


_TAGS: dict[str, Callable[[str], Any]] = {
    "!": str,
    ESCAPED_TAG: json.loads,
    f"{_STANDARD}str": str,
    f"{_STANDARD}timestamp": str,
    f"{_STANDARD}int": int,
    f"{_STANDARD}float": lambda text: float(plain_value(text)),
    f"{_STANDARD}bool": plain_value,
    f"{_STANDARD}null": plain_value,
    f"{_STANDARD}binary": base64.b64decode,
}
_COLLECTION_TAGS = {None, "!", *(_STANDARD + name for name in ("map", "seq", "set", "omap"))}


class _RefusedError(Exception):
    """Well-formed YAML that is not accepted. The reader adds the place."""


@dataclass(slots=True)
class _Open:
    """A list or mapping whose end has not been read yet."""

    value: Any
    start: Any = None
    aliased_before: int = 0
    key: Any = _NO_KEY
    merged: Any = _NO_KEY
    height: int = 0

    def add(self, item: Any) -> None:
        if type(self.value) is list:
            self.value.append(item)
        elif self.key is _NO_KEY:
            if isinstance(item, dict | list):
                raise _RefusedError(f"a mapping or list is used as a key. {_QUOTE_IT}")
            if item in self.value or (item is _MERGE and self.merged is not _NO_KEY):
                name = "<<" if item is _MERGE else shorten(str(item))
                raise _RefusedError(f"the key '{name}' is repeated. Keep one.")
            self.key = item
        elif self.key is _MERGE:
            self.merged, self.key = item, _NO_KEY
        else:
            self.value[self.key], self.key = item, _NO_KEY

    def finish(self) -> Any:
        if self.merged is _NO_KEY:
            return self.value
        bases = self.merged if isinstance(self.merged, list) else [self.merged]
        if not all(isinstance(base, dict) for base in bases):
            raise _RefusedError("'<<' takes a mapping or a list of mappings.")
        return {key: item for base in (*reversed(bases), self.value) for key, item in base.items()}


class _Reader:
    def __init__(self) -> None:
        self.stack = [_Open([])]
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.aliased = 0

    def read(self, text: str, source: str) -> list[Any]:
        handlers: dict[type, Callable[[Any], None]] = {
            yaml.ScalarEvent: self.scalar,
            yaml.AliasEvent: self.alias,
            yaml.MappingStartEvent: self.begin,
            yaml.SequenceStartEvent: self.begin,
            yaml.MappingEndEvent: self.end,
            yaml.SequenceEndEvent: self.end,
        }
        event: Any
        stack, scalar_event = self.stack, yaml.ScalarEvent
        for event in iter(yaml.CBaseLoader(text).get_event, None):
            # Most of a log is ordinary keys and their values, which are worth a short cut.
            if type(event) is scalar_event and event.tag is None and event.anchor is None:
                parent, value = stack[-1], event.value
                if type(parent.value) is dict and value != "<<":
                    if not event.style and (value in _WORDS or value[0] in _NUMBER_STARTS):
                        value = plain_value(value)
                    if parent.key is _NO_KEY and value not in parent.value:
                        parent.key = value
                        continue
                    if parent.key is not _NO_KEY and parent.key is not _MERGE:
                        parent.value[parent.key], parent.key = value, _NO_KEY
                        continue
            try:
                if handler := handlers.get(type(event)):
                    handler(event)
            except _RefusedError as error:
                raise InputError(f"{source}, line {event.start_mark.line + 1}: {error}") from None
        return list(self.stack[0].value)

    def scalar(self, event: Any) -> None:
        parent, value = self.stack[-1], event.value
        if event.tag:
            try:
                value = _TAGS[event.tag](value)
            except (KeyError, ValueError, TypeError):
                raise _bad_tag(event.tag) from None
        elif not event.style:
            is_merge = value == "<<" and parent.key is _NO_KEY and type(parent.value) is dict
            value = _MERGE if is_merge else plain_value(value)
        if event.anchor:
            self.anchors[event.anchor] = (value, len(event.value) + 1, 0)
        parent.add(value)

    def alias(self, event: Any) -> None:
        if event.anchor not in self.anchors:
            raise _RefusedError(f"*{event.anchor} names no finished anchor above it. {_QUOTE_IT}")
        value, size, height = self.anchors[event.anchor]
        self.aliased += size
        if self.aliased > MAX_ALIAS_CHARACTERS:
            raise _RefusedError(
                f"aliases pass the alias limit of {MAX_ALIAS_CHARACTERS >> 20} MB. Use fewer."
            )
        _check_depth(len(self.stack) - 1 + height)
        self.attach(value, height)

    def begin(self, event: Any) -> None:
        if event.tag not in _COLLECTION_TAGS:
            raise _bad_tag(event.tag)
        _check_depth(len(self.stack))
        empty: Any = {} if type(event) is yaml.MappingStartEvent else []
        self.stack.append(_Open(empty, event, self.aliased))

    def end(self, event: Any) -> None:
        closed = self.stack.pop()
        value = closed.finish()
        if closed.start.anchor:
            written = event.end_mark.index - closed.start.start_mark.index
            size = written + self.aliased - closed.aliased_before
            self.anchors[closed.start.anchor] = (value, size, closed.height + 1)
        self.attach(value, closed.height + 1)

    def attach(self, value: Any, height: int) -> None:
        parent = self.stack[-1]
        parent.height = max(parent.height, height)
        parent.add(value)


def _bad_tag(tag: str) -> _RefusedError:
    return _RefusedError(f"cannot read the tag {tag.replace(_STANDARD, '!!')}. {_QUOTE_IT}")


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise _RefusedError(_TOO_DEEP)


def load_yaml_documents(text: str, source: str) -> list[Any]:
    """Read every document. `source` names the text in messages."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"{source}: larger than the YAML size limit of {MAX_CHARACTERS >> 20} MB. Split it."
        )
    try:
        return _Reader().read(text, source)
    except yaml.MarkedYAMLError as error:
        raise InputError(f"{source}, {_syntax_message(error, text)}") from None
    except (yaml.reader.ReaderError, UnicodeEncodeError):
        bad = yaml.reader.Reader.NON_PRINTABLE.search(text)
        line = text.count("\n", 0, bad.start()) + 1 if bad else 1
        raise InputError(
            f"{source}, line {line}: holds a control character, which YAML forbids. Remove it."
        ) from None


def _syntax_message(error: Any, text: str) -> str:
    mark, opened = error.problem_mark, error.context_mark
    line = "".join(text.split("\n")[mark.line : mark.line + 1])
    if "nesting" in error.problem:  # libyaml looks ahead, and can meet its own limit first
        return f"line {mark.line + 1}: {_TOO_DEEP}"
    if "\t" in line[: mark.column + 1] or line.startswith("\t"):
        remedy = "Indent with spaces, not tabs."
    elif line.startswith("```"):
        remedy = "Remove the Markdown fence (```) around it."
    elif hidden := re.search("(?m)(^ *-?|:)\xa0", text):
        number = text.count("\n", 0, hidden.start()) + 1
        remedy = f"Line {number} has a non-breaking space. Replace it with a plain one."
    elif "escape" in error.problem or "hexdecimal" in error.problem:
        remedy = "Use single quotes around text with backslashes."
    else:
        remedy = f"Check the indentation and that quotes and brackets close. {_QUOTE_IT}"
    context = ""
    if opened and opened.line != mark.line:
        context = f" ({error.context} that starts on line {opened.line + 1})"
    return f"line {mark.line + 1}: not valid YAML: {error.problem}{context}. {remedy}"
