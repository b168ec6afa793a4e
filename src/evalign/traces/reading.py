"""Reading trace files: parses their JSON or YAML, and passes it to `formats`."""

import json
import re
from os import PathLike
from pathlib import Path
from typing import Any

from evalign.core.errors import InputError, did_you_mean
from evalign.core.files import read_text
from evalign.core.text import shorten
from evalign.traces.formats import FORMATS, TraceFile, recognise
from evalign.traces.logs import HEADER
from evalign.traces.steps import Trace
from evalign.traces.values import nested_deeper

MAX_FILE_BYTES = 512 << 20
MAX_NESTING = 110
SUFFIXES = (".json", ".jsonl", ".ndjson", ".yaml", ".yml")

_SPACE = re.compile(r"[\s\ufeff]*")


class UnknownFormatError(InputError):
    """The file can be read, but holds something other than traces."""


def read_traces(path: str | PathLike[str], trace_id: str | None = None) -> list[Trace]:
    """Read the traces in a file, whatever its format: all of them, or those with one id.

    Args:
        path: A JSON, JSONL or YAML file in one of the known trace formats.
        trace_id: Return only the traces with this id. A trace that has none is named after
            the file.

    Raises:
        InputError: The file is broken, of an unknown format, or has no trace with that id.

    Example:
        for trace in evalign.read_traces("spans.json"):
            print(trace.id, [step.name for step in trace.steps])
    """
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
    traces = recognise(TraceFile(text, documents), name)
    if traces is None:
        raise _unknown(name)
    if not traces:
        raise InputError(f"{name}: holds no traces. Export them again.")
    return traces


def _documents(text: str, name: str) -> list[Any]:
    start, is_yaml = text.lstrip(), name.lower().endswith((".yaml", ".yml"))
    if start.startswith(("{", "[")) and not is_yaml:
        return _json_documents(text, name)
    if not is_yaml and not start.startswith((HEADER, "---", "name:")):
        raise _unknown(name, f" (it starts with '{shorten(start, 20)}', not with JSON)")

    from evalign.core.yamltext import load_yaml_documents

    return [found for found in load_yaml_documents(text, name) if found is not None]


def _unknown(name: str, cause: str = "") -> UnknownFormatError:
    known = "; ".join(each.name for each in FORMATS)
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
