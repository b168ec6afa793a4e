"""Cases, traces and results in the form that the store keeps: JSON under its own hash."""

import json
from hashlib import blake2b

from evalign.store.test_runs import Document
from evalign.traces.steps import Step, Trace

_ENCODER = json.JSONEncoder(separators=(",", ":"), default=str)


def to_document(value: object) -> str:
    """Write JSON that reads back equal, infinity and NaN included."""
    return _ENCODER.encode(value)


def document(body: str) -> Document:
    return Document(blake2b(body.encode(), digest_size=16).hexdigest(), body)


def trace_document(trace: Trace) -> Document:
    """Leave out the trace's id, so that a renamed case can keep its trace."""
    steps = [(s.name, s.output, s.input, s.kind, s.duration, s.error) for s in trace.steps]
    turns = [trace.turns] if trace.turns else []
    return document(to_document((steps, trace.input, trace.output, trace.error, *turns)))


def trace_from(body: str, datapoint: str) -> Trace:
    steps, *rest = json.loads(body)
    return Trace(datapoint, [Step(*step) for step in steps], *rest)
