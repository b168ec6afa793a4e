"""OTLP JSON: one export, a list of exports or one on each line. A trace may span several."""

from typing import Any

from evalign.traces.otlp import EXPORT_KEYS, spans_in_export
from evalign.traces.reading import Source
from evalign.traces.spans.assembly import traces_from_spans
from evalign.traces.steps import Trace

NAME = "OTLP JSON"


def read(source: Source) -> list[Trace] | None:
    exports = source.records(_is_export)
    if not exports:
        return None
    return traces_from_spans(span for export in exports for span in spans_in_export(export))


def _is_export(record: Any) -> bool:
    return isinstance(record, dict) and any(key in record for key in EXPORT_KEYS)
