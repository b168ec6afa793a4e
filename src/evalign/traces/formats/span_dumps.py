"""Flat lists of spans whose attributes are an object, as SDKs and console exporters print them."""

from typing import Any

from evalign.traces.reading import Source
from evalign.traces.spans.assembly import traces_from_spans
from evalign.traces.spans.span import Span, nanoseconds
from evalign.traces.steps import Trace
from evalign.traces.values import first

NAME = "span dumps"


def read(source: Source) -> list[Trace] | None:
    spans = source.records(_is_span, inside=("spans", "data"))
    return traces_from_spans(map(_span, spans)) if spans else None


def _is_span(record: Any) -> bool:
    return isinstance(record, dict) and "name" in record and _id(record, "span") is not None


def _id(record: dict[str, Any], of: str) -> str | None:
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
        trace_id=_id(record, "trace") or "",
        span_id=_id(record, "span") or "",
        parent_id=_id(record, "parent_span") or _id(record, "parent") or _id(record, "parentSpan"),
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
