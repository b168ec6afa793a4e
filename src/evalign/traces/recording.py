"""One run being recorded, and the context through which its code finds that run."""

import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple

from evalign.traces.steps import Step
from evalign.traces.values import TooLargeError, plain


class TimedStep(NamedTuple):
    start: int
    end: int
    """Nanoseconds since the epoch, as in OpenTelemetry."""
    step: Step


class Clock:
    """A run's own time. It stands still while the run only queues behind other runs."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._used = 0.0
        self._since = time.monotonic()
        self._waiting = self._holding = 0

    def update(self, *, waiting: int = 0, holding: int = 0) -> float:
        """Count semaphore slots awaited and held, and return the seconds used so far."""
        with self._lock:
            now = time.monotonic()
            # A run that holds a slot may be part of a deadlock, so its time keeps running.
            if self._holding or not self._waiting:
                self._used += now - self._since
            self._since = now
            self._waiting += waiting
            self._holding += holding
            return self._used


class Recording:
    def __init__(self) -> None:
        self.steps: list[TimedStep] = []
        self.spans: list[Any] = []
        """Finished spans, as the OpenTelemetry SDK made them."""
        self.fault: str | None = None
        """Why the record is incomplete although the agent did not fail."""
        self.entry: object = None
        """The agent's own `@step`, whose next call is already recorded as the agent's."""
        self.closed = False
        self.clock = Clock()
        self.loop_seconds = 0.0
        """How long this run's code has occupied the event loop that agents share."""
        self.counters: dict[str, Any] = {}
        self.on_abandon: set[Callable[[], object]] = set()
        """What to let go of if the run never ends."""

    def add(self, step: Step, start: int) -> None:
        """Keep a step that began at `start` and ends now."""
        end = time.time_ns()
        if step.duration is None:
            step.duration = round((end - start) / 1e9, 6)
        if not self.closed:
            self.steps.append(TimedStep(start, end, step))

    def snapshot(self, value: object, name: str, *, is_input: bool = False) -> Any:
        try:
            return plain(value, open_objects=not is_input)
        except TooLargeError as error:
            if not is_input:
                self.fault = f"The output of '{name}' is {error}. Return less."
            return "<too large>"

    def abandon(self) -> None:
        self.closed = True
        for let_go in list(self.on_abandon):
            let_go()


class Scope(NamedTuple):
    recording: Recording
    prefix: str = ""
    """The names of the enclosing steps, each followed by a dot."""


SCOPE: ContextVar[Scope | None] = ContextVar("evalign_scope", default=None)
