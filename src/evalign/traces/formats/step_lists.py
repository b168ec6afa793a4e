"""Steps as they are: Evalign's and stringdale's logs, `evalign trace --json`, and downloads."""

import json
import re
from typing import Any

from evalign.core.errors import InputError
from evalign.core.jsontext import as_text
from evalign.traces.logs import FOOTER, HEADER
from evalign.traces.reading import Source
from evalign.traces.steps import Step, Trace
from evalign.traces.values import plain

NAME = "Evalign or stringdale steps"
LOOSE = True

_CLOCK_TIME = re.compile(r"(\d+):(\d\d):(\d\d(?:\.\d+)?)")


def read(source: Source) -> list[Trace] | None:
    text = source.text.lstrip()
    if text.startswith(HEADER):
        if FOOTER not in map(str.strip, text[-2000:].splitlines()):
            raise InputError(f"the log is cut short (its last line, '{FOOTER}', is missing)")
        run = json.loads(re.split("[\r\n]", text, maxsplit=1)[0].removeprefix(HEADER))
        return [_trace({**run, "steps": source.documents})]
    if runs := source.records(_is_run):
        return [_trace(run) for run in runs]
    if downloads := source.records(_is_download):
        return [_trace(download["trace"]) for download in downloads]
    steps = source.records(_is_step)
    return [_trace({"steps": steps})] if steps else None


def _is_run(record: Any) -> bool:
    steps = record.get("steps") if isinstance(record, dict) else None
    return isinstance(steps, list) and all(isinstance(step, dict) for step in steps[:1])


def _is_download(record: Any) -> bool:
    """The studio puts a summary beside the trace."""
    return isinstance(record, dict) and "summary" in record and _is_run(record.get("trace"))


def _is_step(record: Any) -> bool:
    return (
        isinstance(record, dict)
        and "name" in record
        and "output" in record
        and record.keys().isdisjoint(("role", "call_id", "messages"))
    )


def _trace(run: dict[str, Any]) -> Trace:
    steps = [_step(number, record) for number, record in enumerate(run["steps"], 1)]
    last = steps[-1].output if steps else None
    error = as_text(run.get("error") or None) or None
    trace = Trace(as_text(run.get("id")), steps, run.get("input"), run.get("output", last), error)
    trace.turns = run["turns"] if isinstance(run.get("turns"), list) else None
    return trace


def _step(number: int, record: Any) -> Step:
    if not isinstance(record, dict) or record.get("name") is None:
        raise InputError(f"step {number} has no name")
    return Step(
        name=as_text(record["name"]),
        output=plain(record.get("output")),
        input=plain(record.get("input")),
        kind=as_text(record.get("kind")) or "step",
        duration=_seconds(record.get("duration")),
        error=as_text(record.get("error") or None) or None,
    )


def _seconds(duration: object) -> float | None:
    if isinstance(duration, str) and (clock := _CLOCK_TIME.fullmatch(duration)):
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3])
    return float(duration) if isinstance(duration, int | float) else None
