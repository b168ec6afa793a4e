"""Langfuse exports: traces with their observations, or the observations alone."""

from typing import Any

from evalign.traces.messages import messages_in
from evalign.traces.reading import Source
from evalign.traces.spans.assembly import traces_from
from evalign.traces.spans.dialects import KINDS, decoded
from evalign.traces.spans.span import Observation, nanoseconds
from evalign.traces.steps import Trace
from evalign.traces.values import first, parsed

NAME = "Langfuse exports"


def read(source: Source) -> list[Trace] | None:
    if exports := source.records(_is_export, inside=("data",)):
        return [_trace(export) for export in exports]
    records = source.records(_is_observation, inside=("data",))
    return traces_from((str(r["traceId"]), _observation(r)) for r in records) or None


def _is_export(record: Any) -> bool:
    return isinstance(record, dict) and isinstance(record.get("observations"), list)


def _is_observation(record: Any) -> bool:
    return isinstance(record, dict) and record.keys() >= {"id", "traceId", "type", "startTime"}


def _trace(export: dict[str, Any]) -> Trace:
    run = export.get("trace") or export
    trace_id = str(run.get("id") or "")
    found = traces_from((trace_id, _observation(record)) for record in export["observations"])
    trace = found[0] if found else Trace(trace_id)
    kinds = {record["type"].lower() for record in export["observations"]}
    for side in ("input", "output"):
        stated = parsed(parsed(run.get(side), '"'))
        is_vectors = side == "output" and kinds == {"embedding"}
        if stated is not None and not messages_in(stated) and not is_vectors:
            setattr(trace, side, stated)
    return trace


def _observation(record: dict[str, Any]) -> Observation:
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
