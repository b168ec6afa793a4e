"""Carries steps from a child process to the test that started it, through a private file."""

import contextlib
import functools
import json
import os
import sys
import time
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path
from typing import Any, NamedTuple

from evalign.core.errors import InputError
from evalign.targets.recording.scopes import Recording
from evalign.traces.steps import Step, TimedStep

PARENT_VARIABLE = "EVALIGN_TEST_PROCESS"

_IMPORTED_IN = os.getpid()
_UNFINISHED = "Its process had not finished this step when the run ended."


@functools.cache
def _file_of(process: object) -> Path:
    # `tempfile` would write to the folder, and raise, in any program that imports `step`.
    folder = os.environ.get("TMPDIR") or os.environ.get("TEMP") or "/tmp"
    return Path(folder, f"evalign-steps-{process}")


def _is_ours(file: Path) -> bool:
    """Anyone may make a file in the temporary folder, and steps can hold credentials."""
    try:
        return sys.platform == "win32" or file.lstat().st_uid == os.getuid()
    except OSError:
        return False


# The parent's id covers a child that was given an environment of its own.
_TESTER = os.environ.get(PARENT_VARIABLE) or (
    os.getppid() if _is_ours(_file_of(os.getppid())) else None
)


class _Outbox(Recording):
    is_outbox = True

    def __init__(self, file: Path) -> None:
        super().__init__()
        self._file = file

    def begin(self, step: Step) -> None:
        """Send it now as well, because the process may be killed before the step ends."""
        super().begin(step)
        self._send(step, self._open[id(step)][1], None)

    def add(self, step: Step, start: int) -> None:
        end = time.time_ns()
        step.duration = round((end - start) / 1e9, 6)
        self._send(step, start, end)

    def add_span(self, span: Any) -> None:
        from evalign.targets.agents.live_spans import steps_of

        alone = Recording()
        alone.add_span(span)
        for step in steps_of(alone):
            self._send(step, span.start_time, span.end_time)

    def _send(self, step: Step, start: int, end: int | None) -> None:
        key = f"{os.getpid()} {id(step)} {start}"
        line = json.dumps([key, start, end, astuple(step), self.fault])
        with contextlib.suppress(FileNotFoundError):  # the test is over
            descriptor = os.open(self._file, os.O_WRONLY | os.O_APPEND)
            with os.fdopen(descriptor, "wb", buffering=0) as stream:
                stream.write(f"{line}\n".encode())


def outbox() -> Recording | None:
    """Return where steps go if this process is the child of a test that is running."""
    # A pool's process may have been started before the test.
    parent = getattr(sys.modules.get("multiprocessing.process"), "_parent_process", None)
    is_forked = os.getpid() != _IMPORTED_IN
    if not (parent or is_forked or _TESTER):
        return None
    for process in (parent and parent.pid, is_forked and _IMPORTED_IN, _TESTER):
        if process and os.access(file := _file_of(process), os.W_OK) and _is_ours(file):
            return _Outbox(file)
    return None


class ChildStep(NamedTuple):
    key: str
    """The same when a step begins and when it ends."""
    timed: TimedStep
    fault: str | None


class Inbox:
    """The test's end of the file."""

    def __init__(self) -> None:
        self._file = _file_of(os.getpid())
        try:
            self._file.unlink(missing_ok=True)
            descriptor = os.open(self._file, os.O_RDONLY | os.O_CREAT | os.O_EXCL, 0o600)
        except OSError as error:
            raise InputError(
                f"{self._file}: cannot be written: {error.strerror}. Set TMPDIR to a folder "
                "where Evalign can collect the steps of child processes."
            ) from None
        self._stream = os.fdopen(descriptor, "rb", buffering=0)
        self._partial = b""

    def take(self) -> Iterator["ChildStep"]:
        """Yield what has arrived since the last call."""
        *lines, self._partial = (self._partial + self._stream.read()).split(b"\n")
        for key, start, end, fields, fault in map(json.loads, lines):
            step = Step(*fields)
            if end is None:
                step.error = _UNFINISHED
            yield ChildStep(key, TimedStep(start, end or start, step), fault)

    def close(self) -> None:
        self._stream.close()
        self._file.unlink(missing_ok=True)
