"""The formats of trace files.

To add one, here or from your own code, write a function that reads it and add it to `FORMATS`:

    FORMATS.append(TraceFormat("action logs", read_action_log))
"""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from evalign.core.errors import InputError
from evalign.core.jsontext import as_text
from evalign.core.text import NO_ANSWER
from evalign.traces.logs import FOOTER, HEADER
from evalign.traces.messages import (
    ends_with_empty_reply,
    is_message,
    is_message_list,
    messages_in,
    trace_from_messages,
)
from evalign.traces.otlp import EXPORT_KEYS, spans_in_export
from evalign.traces.spans.assembly import traces_from, traces_from_spans
from evalign.traces.spans.dialects import KINDS, decoded
from evalign.traces.spans.span import Observation, Span, nanoseconds
from evalign.traces.steps import Step, Trace
from evalign.traces.values import MALFORMED, TooLargeError, first, parsed, plain


@dataclass(frozen=True, slots=True)
class TraceFile:
    """A parsed file, as each format's reader receives it."""

    text: str
    documents: list[Any]
    """Each JSON value or YAML document in the text."""

    def records(self, fits: Callable[[Any], bool], inside: tuple[str, ...] = ()) -> list[Any]:
        """Return the file's records if the first one fits. Then all of them must fit.

        The records are the file's documents, the items of its lists, or the items of a list under
        one of the keys in `inside`.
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


@dataclass(frozen=True, slots=True)
class TraceFormat:
    name: str
    """Names the format in messages."""
    read: Callable[[TraceFile], list[Trace] | None]
    """Returns None for a file of another format, and raises InputError for a broken one of its
    own. It leaves a trace's id empty where the file gives none."""
    loose: bool = False
    """True for a format that other formats can resemble. It is tried after those."""


def recognise(file: TraceFile, name: str) -> list[Trace] | None:
    """Read a file with the first format that accepts it. Return None if none does."""
    # Our own log starts with a header, so no other format need be tried before its own.
    is_log = file.text.startswith(HEADER)
    for each in [_STEPS] if is_log else sorted(FORMATS, key=lambda each: each.loose):
        try:
            traces = each.read(file)
        except TooLargeError as error:
            raise InputError(f"{name}: a step is {error}. Record less.") from None
        except MALFORMED as error:
            cause = error if isinstance(error, InputError) else f"a field is malformed ({error!r})"
            raise InputError(
                f"{name}: cannot be read as {each.name}: {cause}. Export it again."
            ) from None
        if traces is not None:
            return traces
    return None


def _read_langfuse(file: TraceFile) -> list[Trace] | None:
    """Langfuse exports: traces with their observations, or the observations alone."""
    if exports := file.records(_is_langfuse_trace, inside=("data",)):
        return [_langfuse_trace(export) for export in exports]
    records = file.records(_is_langfuse_observation, inside=("data",))
    return traces_from((str(r["traceId"]), _langfuse_observation(r)) for r in records) or None


def _is_langfuse_trace(record: Any) -> bool:
    return isinstance(record, dict) and isinstance(record.get("observations"), list)


def _is_langfuse_observation(record: Any) -> bool:
    return isinstance(record, dict) and record.keys() >= {"id", "traceId", "type", "startTime"}


def _langfuse_trace(export: dict[str, Any]) -> Trace:
    run = export.get("trace") or export
    trace_id = str(run.get("id") or "")
    found = traces_from(
        (trace_id, _langfuse_observation(record)) for record in export["observations"]
    )
    trace = found[0] if found else Trace(trace_id)
    kinds = {record["type"].lower() for record in export["observations"]}
    # The trace is the root here. Unless it is named after its one call, it was a whole request.
    if trace.output == NO_ANSWER and run.get("name") not in (None, *(s.name for s in trace.steps)):
        trace.output = None
    for side in ("input", "output"):
        stated = parsed(parsed(run.get(side), '"'))
        is_vectors = side == "output" and kinds == {"embedding"}
        if stated is not None and not messages_in(stated) and not is_vectors:
            setattr(trace, side, stated)
    return trace


def _langfuse_observation(record: dict[str, Any]) -> Observation:
    start = nanoseconds(first(record, "startTime", "start_time"))
    seen = Observation(
        id=str(record["id"]),
        parent_id=first(record, "parentObservationId", "parent_observation_id"),
        name=str(record.get("name") or record["type"]),
        start=start,
        end=nanoseconds(first(record, "endTime", "end_time")) or start,
        kind=KINDS.get(record["type"].lower(), "step"),
        input=decoded(record.get("input")),
        output=decoded(record.get("output")),
        makes_vectors=record["type"].lower() == "embedding",
    )
    if record.get("level") == "ERROR":
        seen.error = str(first(record, "statusMessage", "status_message") or "The step failed.")
    metadata = parsed(record.get("metadata"))
    attributes = parsed(metadata.get("attributes")) if isinstance(metadata, dict) else None
    if isinstance(attributes, dict) and (
        name := first(attributes, "gen_ai.tool.name", "tool.name")
    ):
        seen.kind, seen.name = "tool", str(name)
        seen.call_id = attributes.get("gen_ai.tool.call.id")
    if seen.kind == "llm":
        seen.prompt, seen.reply = messages_in(seen.input), messages_in(seen.output)
        if not seen.reply and isinstance(record.get("output"), str):
            seen.reply = [{"role": "assistant", "content": record["output"]}]
    return seen


def _read_langsmith(file: TraceFile) -> list[Trace] | None:
    """LangSmith runs: exported, nested in `child_runs`, or in the batches that its SDK sends."""
    batches = file.records(_is_langsmith_batch)
    # A run is posted when it starts and patched when it ends.
    records = [run for verb in ("post", "patch") for b in batches for run in b.get(verb) or ()]
    runs: dict[str, dict[str, Any]] = {}
    for record in _with_children(records or file.records(_is_langsmith_run, inside=("runs",))):
        stated = {key: value for key, value in record.items() if value is not None}
        runs.setdefault(str(record["id"]), {}).update(stated)
    return (
        traces_from(
            (_langsmith_trace_id(run, runs), _langsmith_observation(run)) for run in runs.values()
        )
        or None
    )


def _is_langsmith_batch(record: Any) -> bool:
    return isinstance(record, dict) and any(
        isinstance(record.get(verb), list) for verb in ("post", "patch")
    )


def _is_langsmith_run(record: Any) -> bool:
    return isinstance(record, dict) and "run_type" in record and "id" in record


def _with_children(records: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for record in records:
        yield record
        children = record.get("child_runs") or ()
        yield from _with_children([{**run, "parent_run_id": record["id"]} for run in children])


def _langsmith_trace_id(run: dict[str, Any], runs: dict[str, dict[str, Any]]) -> str:
    for _ in runs:
        if "trace_id" in run or run.get("parent_run_id") not in runs:
            break
        run = runs[run["parent_run_id"]]
    return str(run.get("trace_id") or run.get("parent_run_id") or run["id"])


def _langsmith_observation(run: dict[str, Any]) -> Observation:
    if "run_type" not in run:
        raise InputError(f"run {run['id']} is patched but was never posted")
    start = nanoseconds(run.get("start_time"))
    seen = Observation(
        id=str(run["id"]),
        parent_id=run.get("parent_run_id"),
        name=str(run["name"]),
        start=start,
        end=nanoseconds(run.get("end_time")) or start,
        kind=KINDS.get(run["run_type"], "step"),
        input=run.get("inputs"),
        output=_unwrapped(run.get("outputs"), "output", "documents"),
        error=str(run["error"]) if run.get("error") else None,
        makes_vectors=run["run_type"] == "embedding",
    )
    if seen.kind == "tool" and isinstance(
        arguments := decoded(_unwrapped(seen.input, "input")), dict
    ):
        seen.input = arguments
    if seen.kind == "llm":
        seen.prompt, seen.reply = messages_in(seen.input), messages_in(seen.output)
    return seen


def _unwrapped(value: Any, *wrappers: str) -> Any:
    """LangSmith wraps whatever is not a mapping in one."""
    if isinstance(value, dict) and len(value) == 1 and next(iter(value)) in wrappers:
        return next(iter(value.values()))
    return value


def _read_otlp(file: TraceFile) -> list[Trace] | None:
    """One export, a list of exports or one on each line. A trace may span several."""
    exports = file.records(_is_otlp_export)
    if not exports:
        return None
    return traces_from_spans(span for export in exports for span in spans_in_export(export))


def _is_otlp_export(record: Any) -> bool:
    return isinstance(record, dict) and any(key in record for key in EXPORT_KEYS)


def _read_spans(file: TraceFile) -> list[Trace] | None:
    """Flat lists of spans, as SDKs and console exporters print them."""
    spans = file.records(_is_span, inside=("spans", "data"))
    return traces_from_spans(map(_span, spans)) if spans else None


def _is_span(record: Any) -> bool:
    return isinstance(record, dict) and "name" in record and _id_of(record, "span") is not None


def _id_of(record: dict[str, Any], of: str) -> str | None:
    context = record.get("context")
    holder = {**context, **record} if isinstance(context, dict) else record
    found = first(holder, f"{of}_id", f"{of}Id", f"context.{of}_id")
    return str(found).removeprefix("0x") if found else None


def _span(record: dict[str, Any]) -> Span:
    status = record.get("status")
    status = status if isinstance(status, dict) else record
    failed = str(first(status, "code", "status_code", "status")).upper().endswith(("ERROR", "2"))
    message = first(status, "description", "message", "status_message") or ""
    start = nanoseconds(first(record, "start_time", "startTime"))
    attributes = dict(record.get("attributes") or {})
    if kind := record.get("span_kind"):  # Phoenix lifts it out of the attributes
        attributes.setdefault("openinference.span.kind", kind)
    return Span(
        trace_id=_id_of(record, "trace") or "",
        span_id=_id_of(record, "span") or "",
        parent_id=_id_of(record, "parent_span")
        or _id_of(record, "parent")
        or _id_of(record, "parentSpan"),
        name=str(record["name"]),
        start=start,
        end=nanoseconds(first(record, "end_time", "endTime")) or start,
        attributes=attributes,
        events=[
            {"name": str(first(e, "name", "event_name")), "attributes": e.get("attributes") or {}}
            for e in first(record, "events", "span_events") or ()
        ],
        error=str(message) if failed else None,
    )


_MESSAGE_KEYS = ("messages", "items", "contents", "conversation", "trajectory", "traj", "input")


def _read_messages(file: TraceFile) -> list[Trace] | None:
    """A list of messages or Responses items, or objects that each hold such a list."""
    if file.documents and is_message(file.documents[0]):  # one message on each line
        return [_trace_of_conversation(file.documents)]
    return [_trace_of_conversation(record) for record in file.records(_is_conversation)] or None


def _is_conversation(record: Any) -> bool:
    return is_message_list(record) or (
        isinstance(record, dict) and (record.get("messages") == [] or bool(_messages(record)))
    )


def _messages(record: dict[str, Any]) -> list[Any]:
    sent: list[Any] = next(
        (record[key] for key in _MESSAGE_KEYS if is_message_list(record.get(key))), []
    )
    replies = [{"choices": record.get("choices")}, record.get("output"), record.get("response")]
    reply = messages_in(replies)
    if reply and not sent and isinstance(record.get("input"), str):
        sent = [{"role": "user", "content": record["input"]}]
    return sent if sent[len(sent) - len(reply) :] == reply else sent + reply


def _trace_of_conversation(record: Any) -> Trace:
    messages = record if isinstance(record, list) else _messages(record)
    for number, message in enumerate(messages, 1):
        if not is_message(message) and not (isinstance(message, dict) and "type" in message):
            raise InputError(f"message {number} has no role")
    given = None if isinstance(record, list) else first(record, "id", "trace_id", "case")
    trace = trace_from_messages("" if given is None else str(given), messages)
    if trace.output is None and ends_with_empty_reply(messages):
        trace.output = ""
    return trace


_CLOCK_TIME = re.compile(r"(\d+):(\d\d):(\d\d(?:\.\d+)?)")


def _read_steps(file: TraceFile) -> list[Trace] | None:
    """Evalign's and stringdale's logs, `evalign trace --json`, and the studio's downloads."""
    text = file.text.lstrip()
    if text.startswith(HEADER):
        if FOOTER not in map(str.strip, text[-2000:].splitlines()):
            raise InputError(f"the log is cut short (its last line, '{FOOTER}', is missing)")
        run = json.loads(re.split("[\r\n]", text, maxsplit=1)[0].removeprefix(HEADER))
        return [_trace_of_steps({**run, "steps": file.documents})]
    if runs := file.records(_has_steps):
        return [_trace_of_steps(run) for run in runs]
    if downloads := file.records(_is_download):
        return [_trace_of_steps(download["trace"]) for download in downloads]
    steps = file.records(_is_step)
    return [_trace_of_steps({"steps": steps})] if steps else None


def _has_steps(record: Any) -> bool:
    steps = record.get("steps") if isinstance(record, dict) else None
    return isinstance(steps, list) and all(isinstance(step, dict) for step in steps[:1])


def _is_download(record: Any) -> bool:
    """The studio puts a summary beside the trace."""
    return isinstance(record, dict) and "summary" in record and _has_steps(record.get("trace"))


def _is_step(record: Any) -> bool:
    return (
        isinstance(record, dict)
        and "name" in record
        and "output" in record
        and record.keys().isdisjoint(("role", "call_id", "messages"))
    )


def _trace_of_steps(run: dict[str, Any]) -> Trace:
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


_STEPS = TraceFormat("Evalign or stringdale steps", _read_steps, loose=True)
FORMATS = [
    TraceFormat("Langfuse exports", _read_langfuse),
    TraceFormat("LangSmith runs", _read_langsmith),
    TraceFormat("OTLP JSON", _read_otlp),
    TraceFormat("span dumps", _read_spans),
    TraceFormat("OpenAI, Anthropic, Gemini or LangChain messages", _read_messages, loose=True),
    _STEPS,
]
