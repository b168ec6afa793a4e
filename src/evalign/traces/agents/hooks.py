"""Follows a run into threads, notes the files that it writes, and keeps its prints off stdout.

Each hook passes straight through for code that is no part of a run.
"""

import functools
import os
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from concurrent.futures import thread as pool_threads
from typing import Any, TextIO

from evalign.traces.recording import SCOPE, Scope

_PATH_ARGUMENTS = {"open": 0, "os.rename": 1, "sqlite3.connect": 0}
_WRITES = os.O_WRONLY | os.O_RDWR


@functools.cache
def follow_threads() -> None:
    start = threading.Thread.start
    submit: Callable[..., Future[Any]] = ThreadPoolExecutor.submit

    @functools.wraps(start)
    def start_in_scope(thread: threading.Thread) -> None:
        if scope := SCOPE.get():
            thread.daemon = True  # or one that hangs would keep the process from ending
            inherited = scope._replace(heir=thread)
            thread.run = functools.partial(_run_in, inherited, thread.run)  # type: ignore[method-assign]
        start(thread)

    @functools.wraps(submit)
    def submit_in_scope(
        pool: ThreadPoolExecutor, function: Callable[..., Any], /, *args: Any, **kwargs: Any
    ) -> Future[Any]:
        scope = SCOPE.get()
        if scope is None:
            return submit(pool, function, *args, **kwargs)
        token = SCOPE.set(None)  # a worker started now will serve other cases too
        try:
            return submit(pool, _run_in, scope, functools.partial(function, *args, **kwargs))
        finally:
            SCOPE.reset(token)

    threading.Thread.start = start_in_scope  # type: ignore[method-assign,assignment]
    ThreadPoolExecutor.submit = submit_in_scope  # type: ignore[method-assign,assignment]


@functools.cache
def written_files() -> dict[str, float]:
    """From the first call on, keep when any run last opened each file for writing."""
    written: dict[str, float] = {}

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _PATH_ARGUMENTS and SCOPE.get():
            path = arguments[_PATH_ARGUMENTS[event]]
            if isinstance(path, str | os.PathLike) and (event != "open" or arguments[2] & _WRITES):
                written[os.path.realpath(path)] = time.monotonic()

    sys.addaudithook(audit)
    return written


def _run_in(scope: Scope, work: Callable[[], Any]) -> Any:
    # At exit Python waits for every pool worker that it has listed, hung or not.
    listed: Any = pool_threads._threads_queues
    unlist = functools.partial(listed.pop, threading.current_thread(), None)
    scope.recording.on_abandon.add(unlist)
    token = SCOPE.set(scope)
    try:
        return work()
    finally:
        SCOPE.reset(token)
        scope.recording.on_abandon.discard(unlist)


class _RoutedOutput:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        to_errors = SCOPE.get() and not isinstance(sys.stderr, _RoutedOutput)
        return getattr(sys.stderr if to_errors else self._stream, name)


def route_prints() -> None:
    """Send what runs print to standard error. It stays in place: a hung run may print later."""
    stream: Any = sys.stdout
    if stream is not None and not isinstance(stream, _RoutedOutput):
        sys.stdout = _RoutedOutput(stream)
