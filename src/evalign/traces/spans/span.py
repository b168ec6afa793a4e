"""A span as it was sent, and what it means once its dialect has been read."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from evalign.core.jsontext import to_json

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(slots=True)
class Span:
    trace_id: str
    span_id: str
    parent_id: str | None
    name: str
    start: int
    end: int
    """Nanoseconds since the epoch."""
    attributes: dict[str, Any] = field(default_factory=dict)
    events: list[dict[str, Any]] = field(default_factory=list)
    """Each has a `name` and `attributes`."""
    error: str | None = None
    """The status message of a failed span, which may be empty."""

    def to_json(self) -> str:
        return to_json({name: getattr(self, name) for name in self.__slots__})

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        return cls(**json.loads(text))


@dataclass(slots=True, eq=False)
class Observation:
    id: str
    parent_id: str | None
    name: str
    start: int
    end: int
    kind: str = "step"
    """A step's kind, or `transport` for HTTP and RPC plumbing."""
    input: Any = None
    output: Any = None
    error: str | None = None
    call_id: str | None = None
    prompt: list[Any] = field(default_factory=list)
    reply: list[Any] = field(default_factory=list)
    """The messages that a model was sent, and those that it answered."""
    details: dict[str, Any] | None = None
    """The attributes of a span in no known dialect, which stand in for its output."""
    makes_vectors: bool = False
    """An embedding call, whose output answers no one."""


def nanoseconds(moment: str | float | None) -> int:
    """Read an ISO time, or a count since the epoch in seconds or any finer unit."""
    if isinstance(moment, str) and not moment.isdigit():
        read = datetime.fromisoformat(moment)
        return (
            (read.replace(tzinfo=read.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1) * 1000
        )
    count = int(moment) if isinstance(moment, str) else moment or 0
    while 1e9 <= count < 1e17:
        count *= 1000
    return int(count)
