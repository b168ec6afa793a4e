"""Trace files: from text to documents, and from documents to the format that knows them."""

import functools
import json
import pkgutil
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any

from evalign.core.errors import InputError, did_you_mean
from evalign.core.files import read_text
from evalign.core.text import shorten
from evalign.traces import formats
from evalign.traces.logs import HEADER
from evalign.traces.steps import Trace
from evalign.traces.values import TooLargeError, nested_deeper

MAX_FILE_BYTES = 512 << 20
MAX_NESTING = 110
SUFFIXES = (".json", ".jsonl", ".ndjson", ".yaml", ".yml")

_SPACE = re.compile(r"[\s\ufeff]*")
# What a reader raises when a record has the right keys and the wrong kind of value.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError, OverflowError)


class UnknownFormatError(InputError):
    """The file can be read, but holds something other than traces."""


@dataclass(frozen=True, slots=True)
class Source:
    """What a format is offered."""

    text: str
    documents: list[Any]
    """Each JSON value or YAML document in the text."""

    def records(self, fits: Callable[[Any], bool], inside: tuple[str, ...] = ()) -> list[Any]:
        """Return the file's records if the first one fits; then all must.

        They are its documents, the items of its lists, or those of a list under a key in `inside`.
        """
        records: list[Any] = []
        for document in self.documents:
            if isinstance(document, dict) and not fits(document):
                document = next((document[key] for key in inside if key in document), document)
            records += document if isinstance(document, list) and not fits(document) else [document]
        if not records or not fits(records[0]):
            return []
        for number, record in enumerate(records, 1):
            if not fits(record):
                raise InputError(f"record {number} is not of the same form as the first")
        return records


def read_traces(path: str | PathLike[str], trace_id: str | None = None) -> list[Trace]:
    """Read the traces in a file, whatever its format: all of them, or those with one id."""
    path = Path(path)
    text = read_text(path, max_bytes=MAX_FILE_BYTES, what="trace file")
    traces = parse_traces(text, str(path))
    stem = path.stem.removesuffix(".log")
    for number, trace in enumerate(traces, 1):
        trace.id = trace.id or (stem if len(traces) == 1 else f"{stem}-{number}")
    chosen = [trace for trace in traces if trace_id in (None, trace.id)]
    if not chosen:
        hint = did_you_mean(str(trace_id), (trace.id for trace in traces[:1000]))
        raise InputError(
            f"{path}: no trace has the id '{trace_id}'.{hint} List them: evalign trace {path}"
        )
    return chosen


def parse_traces(text: str, name: str) -> list[Trace]:
    if not text.strip():
        raise InputError(f"{name}: the file is empty. Record the trace again.")
    documents = _documents(text, name)
    if nested_deeper(documents, MAX_NESTING + 1):
        raise _too_deep(name)
    traces = recognise(Source(text, documents), name)
    if traces is None:
        raise _unknown(name)
    if not traces:
        raise InputError(f"{name}: holds no traces. Export them again.")
    return traces


def recognise(source: Source, name: str) -> list[Trace] | None:
    # Our own log says what it is, and the format that reads it would be asked last.
    for module in reversed(_formats()) if source.text.startswith(HEADER) else _formats():
        try:
            traces: list[Trace] | None = module.read(source)
        except TooLargeError as error:
            raise InputError(f"{name}: a step is {error}. Record less.") from None
        except MALFORMED as error:
            cause = error if isinstance(error, InputError) else f"a field is malformed ({error!r})"
            raise InputError(
                f"{name}: cannot be read as {module.NAME}: {cause}. Export it again."
            ) from None
        if traces is not None:
            return traces
    return None


@functools.cache
def _formats() -> list[ModuleType]:
    found = pkgutil.iter_modules(formats.__path__)
    modules = [import_module(f"{formats.__name__}.{module.name}") for module in found]
    return sorted(modules, key=lambda module: getattr(module, "LOOSE", False))


def _documents(text: str, name: str) -> list[Any]:
    start, is_yaml = text.lstrip(), name.lower().endswith((".yaml", ".yml"))
    if start.startswith(("{", "[")) and not is_yaml:
        return _json_documents(text, name)
    if not is_yaml and not start.startswith((HEADER, "---", "name:")):
        raise _unknown(name, f" (it starts with '{shorten(start, 20)}', not with JSON)")

    from evalign.core.yamltext import load_yaml_documents

    return [found for found in load_yaml_documents(text, name) if found is not None]


def _unknown(name: str, cause: str = "") -> UnknownFormatError:
    known = "; ".join(module.NAME for module in _formats())
    return UnknownFormatError(f"{name}: not a known trace format{cause}. Evalign reads: {known}.")


def _json_documents(text: str, name: str) -> list[Any]:
    """Read one JSON value or several in a row, on a line each or indented."""
    decoder = json.JSONDecoder()
    documents, position = [], 0
    try:
        while (position := _skip_space(text, position)) < len(text):
            document, position = decoder.raw_decode(text, position)
            documents.append(document)
    except RecursionError:
        raise _too_deep(name) from None
    except json.JSONDecodeError as error:
        rest = text[error.pos :].strip()
        if error.msg.startswith("Unterminated") or re.fullmatch(r'[^\n,"\]}]*', rest):
            cause = "the file is cut short: its JSON stops in the middle. Export it again"
        else:
            cause = f"broken JSON at column {error.colno} ({error.msg}). Mend or export it again"
        raise InputError(f"{name}, line {error.lineno}: {cause}.") from None
    except ValueError:
        raise InputError(f"{name}: a number is past the limit of 4,300 digits.") from None
    return documents


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _too_deep(name: str) -> InputError:
    return InputError(f"{name}: nested past the limit of {MAX_NESTING} levels. Flatten the data.")
