"""OTLP export requests, in protobuf or JSON, as spans."""

import base64
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from evalign.core.errors import InputError
from evalign.core.text import printable, shorten
from evalign.traces.spans.span import Span
from evalign.traces.values import MALFORMED, first

EXPORT_KEYS = ("resourceSpans", "resource_spans", "batches")
JSON_TYPE = "application/json"
PROTOBUF_TYPES = ("application/x-protobuf", "application/protobuf")
MAX_SPANS = 100_000

_Resources = Iterator[tuple[dict[str, Any], Iterator[Any]]]

_HEX = re.compile(r"[0-9a-fA-F]+")
_ERROR_CODES = (2, "2", "STATUS_CODE_ERROR", "ERROR")
_MAX_TIME = 2**63 - 1  # what a database's integer holds
_MAX_VALUE_DEPTH = 30


class TooManySpansError(InputError):
    pass


@dataclass
class Batch:
    resource: dict[str, Any]
    """The attributes of what sent the spans, such as `service.name`."""
    spans: list[Span]


@dataclass
class DecodedRequest:
    batches: list[Batch] = field(default_factory=list)
    rejections: list[str] = field(default_factory=list)
    """Why each span that cannot be used was left out."""


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def decode_request(body: bytes, content_type: str) -> DecodedRequest:
    """Read the uncompressed body of a POST to `/v1/traces`. A broken one raises InputError."""
    if media_type(content_type) not in (JSON_TYPE, *PROTOBUF_TYPES):
        raise InputError(f"Send OTLP as {PROTOBUF_TYPES[0]} or {JSON_TYPE}.")
    try:
        if media_type(content_type) == JSON_TYPE:
            return _export(_json_resources(json.loads(body)), _json_span)
        return _export(_protobuf_resources(body), _protobuf_span)
    except TooManySpansError:
        raise
    except (*MALFORMED, RecursionError) as error:
        raise InputError(f"Not an OTLP trace export: {_told(error)}.") from None


def spans_in_export(export: dict[str, Any]) -> Iterator[Span]:
    for _, spans in _json_resources(export):
        yield from map(_json_span, spans)


def _export(resources: _Resources, read: Callable[[Any], Span]) -> DecodedRequest:
    export, numbers = DecodedRequest(), count(1)
    for resource, sent in resources:
        spans = []
        for span in sent:
            if next(numbers) > MAX_SPANS:
                raise TooManySpansError(f"Over the limit of {MAX_SPANS:,} spans in one request.")
            try:
                spans.append(read(span))
            except MALFORMED as error:
                export.rejections.append(_told(error))
        if spans:
            export.batches.append(Batch(resource, spans))
    return export


def _told(error: Exception) -> str:
    return printable(shorten(str(error), 200))


def _json_resources(export: dict[str, Any]) -> _Resources:
    if not isinstance(export, dict):
        raise InputError("it is not a JSON object")
    for resource in first(export, *EXPORT_KEYS) or ():
        scopes = first(resource, "scopeSpans", "scope_spans", "instrumentationLibrarySpans")
        attributes = _json_attributes((resource.get("resource") or {}).get("attributes"))
        yield attributes, (span for scope in scopes or () for span in scope.get("spans") or ())


def _json_span(span: dict[str, Any]) -> Span:
    status = span.get("status") or {}
    events = [
        {
            "name": str(event.get("name", "")),
            "attributes": _json_attributes(event.get("attributes")),
        }
        for event in span.get("events") or ()
    ]
    return _checked(
        Span(
            trace_id=_hex_id(first(span, "traceId", "trace_id")),
            span_id=_hex_id(first(span, "spanId", "span_id")),
            parent_id=_hex_id(first(span, "parentSpanId", "parent_span_id")) or None,
            name=str(span.get("name") or ""),
            start=int(first(span, "startTimeUnixNano", "start_time_unix_nano") or 0),
            end=int(first(span, "endTimeUnixNano", "end_time_unix_nano") or 0),
            attributes=_json_attributes(span.get("attributes")),
            events=events,
            error=str(status.get("message") or "") if status.get("code") in _ERROR_CODES else None,
        )
    )


def _json_attributes(entries: list[dict[str, Any]] | None, depth: int = 0) -> dict[str, Any]:
    return {str(entry["key"]): _json_value(entry.get("value"), depth) for entry in entries or ()}


def _json_value(value: dict[str, Any] | None, depth: int) -> Any:
    _check_depth(depth)
    for kind, held in (value or {}).items():
        match kind:
            case "stringValue" | "string_value" | "bytesValue" | "bytes_value":
                return str(held)
            case "boolValue" | "bool_value":
                return bool(held)
            case "intValue" | "int_value":
                return int(held)
            case "doubleValue" | "double_value":
                return float(held)
            case "arrayValue" | "array_value":
                return [_json_value(item, depth + 1) for item in held.get("values") or ()]
            case "kvlistValue" | "kvlist_value":
                return _json_attributes(held.get("values"), depth + 1)
    return None


def _hex_id(given: str | None) -> str:
    """OTLP asks for hex, but protobuf's own JSON writer gives base64, which ends in `=`."""
    if not given:
        return ""
    digits = given if _HEX.fullmatch(given) else base64.b64decode(given, validate=True).hex()
    return digits.lower() if digits.strip("0") else ""


def _protobuf_resources(body: bytes) -> _Resources:
    from google.protobuf.message import DecodeError  # type: ignore[import-untyped,unused-ignore]
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    try:
        export = TracesData.FromString(body)  # the same wire form as an export request
    except DecodeError:
        raise ValueError("the protobuf is broken or cut short") from None
    for resource in export.resource_spans:
        spans = (span for scope in resource.scope_spans for span in scope.spans)
        yield _protobuf_attributes(resource.resource.attributes), spans


def _protobuf_span(span: Any) -> Span:
    events = [
        {"name": event.name, "attributes": _protobuf_attributes(event.attributes)}
        for event in span.events
    ]
    return _checked(
        Span(
            trace_id=_hex_id(span.trace_id.hex()),
            span_id=_hex_id(span.span_id.hex()),
            parent_id=_hex_id(span.parent_span_id.hex()) or None,
            name=span.name,
            start=span.start_time_unix_nano,
            end=span.end_time_unix_nano,
            attributes=_protobuf_attributes(span.attributes),
            events=events,
            error=span.status.message if span.status.code in _ERROR_CODES else None,
        )
    )


def _protobuf_attributes(entries: Any, depth: int = 0) -> dict[str, Any]:
    return {entry.key: _protobuf_value(entry.value, depth) for entry in entries}


def _protobuf_value(value: Any, depth: int) -> Any:
    _check_depth(depth)
    match kind := value.WhichOneof("value"):
        case "string_value" | "bool_value" | "int_value" | "double_value":
            return getattr(value, kind)
        case "array_value":
            return [_protobuf_value(item, depth + 1) for item in value.array_value.values]
        case "kvlist_value":
            return _protobuf_attributes(value.kvlist_value.values, depth + 1)
        case "bytes_value":
            return base64.b64encode(value.bytes_value).decode()
    return None


def _check_depth(depth: int) -> None:
    if depth > _MAX_VALUE_DEPTH:
        raise InputError(f"an attribute is nested past the limit of {_MAX_VALUE_DEPTH} levels")


def _checked(span: Span) -> Span:
    if not (0 < len(span.trace_id) <= 32 and 0 < len(span.span_id) <= 16):
        raise InputError("a span lacks a valid trace id or span id")
    if not (0 <= span.start <= _MAX_TIME and 0 <= span.end <= _MAX_TIME):
        raise InputError(f"span {span.span_id} has a time out of range")
    span.end = span.end or span.start
    return span
