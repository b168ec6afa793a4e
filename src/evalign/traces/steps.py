"""What an agent did, whatever recorded it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple


@dataclass(slots=True)
class Step:
    name: str
    output: Any = None
    input: Any = None
    kind: str = "step"
    """`tool`, `llm`, `message`, `retriever`, `agent` or `step`."""
    duration: float | None = None
    """Seconds."""
    error: str | None = None


@dataclass(slots=True)
class Trace:
    """The steps of one run, in the order in which they finished."""

    id: str
    steps: list[Step] = field(default_factory=list)
    input: Any = None
    """What the run was asked, where the record says."""
    output: Any = None
    """Its final answer, where the record says."""
    error: str | None = None
    """Why the run ended early: the agent raised or timed out."""
    turns: list[Any] | None = None
    """Each input in order, where the run had several."""


class TimedStep(NamedTuple):
    start: int
    end: int
    """Nanoseconds since the epoch, as in OpenTelemetry."""
    step: Step
