"""Follows a run into its threads and processes, and keeps its prints off standard output.

The hooks are in place only while Python agents are being tested.
"""

import contextlib
import functools
import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from concurrent.futures import thread as pool_threads
from contextvars import Context
from typing import Any, TextIO

from evalign.targets.agents import folders, live_spans
from evalign.targets.agents.patches import Patches
from evalign.targets.recording import owners
from evalign.targets.recording.child_steps import PARENT_VARIABLE
from evalign.targets.recording.owners import current_task
from evalign.targets.recording.scopes import NOBODY, OUTSIDE, SCOPE, Scope, Turn

_SENDER = "_evalign_sender"

_lock = threading.Lock()
_users = 0
_installed = contextlib.ExitStack()
# `print` keeps no reference to its stream, so Python crashes if that is freed while a run prints.
_recent_streams: deque[object] = deque(maxlen=100)


@contextlib.contextmanager
def watching() -> Iterator[None]:
    """Install the hooks until the last of any nested or simultaneous uses has ended."""
    global _users
    try:
        with _lock:
            _users += 1
            if _users == 1:
                _install(_installed.enter_context(Patches()))
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _installed.close()


def prints_routed() -> contextlib.AbstractContextManager[object]:
    """Send what runs print to standard error."""
    stream: Any = sys.stdout and _RoutedOutput(sys.stdout)
    _recent_streams.append(stream)
    return contextlib.redirect_stdout(stream)


def start_as_daemon(
    thread: threading.Thread, start: Callable[[threading.Thread], None] | None = None
) -> None:
    """Start a thread that cannot keep the process from ending if it hangs.

    It goes on saying what it was made as, since the threads that it makes inherit that.
    """
    was_daemon, run = thread.daemon, thread.run

    def run_as_made() -> None:
        thread._daemonic = was_daemon  # type: ignore[attr-defined]
        del thread.run
        run()

    thread.daemon, thread.run = True, run_as_made  # type: ignore[method-assign]
    (start or threading.Thread.start)(thread)


def _install(patches: Patches) -> None:
    patches.enter_context(owners.tracking())
    patches.set_variable(PARENT_VARIABLE, str(os.getpid()))
    _follow_threads(patches)
    _follow_pools(patches)
    _follow_processes(patches)
    _follow_answers(patches, Future, "set_result", "result")
    _follow_answers(patches, threading.Event, "set", "wait")
    live_spans.capture_spans(patches)
    folders.watch_imports(patches)
    patches.enter_context(folders.noting_imports())
    patches.enter_context(prints_routed())


def _follow_threads(patches: Patches) -> None:
    start = threading.Thread.start

    @functools.wraps(start)
    def start_in_scope(thread: threading.Thread) -> None:
        scope = SCOPE.get()
        if scope is None or scope is OUTSIDE or not patches.are_on or thread.ident:
            return start(thread)
        inherited = scope._replace(worker=scope.worker or thread)
        context = getattr(getattr(thread, "_target", None), "__self__", None)
        if isinstance(context, Context):  # Thread(target=copy_context().run) inherits it too
            with contextlib.suppress(RuntimeError):
                context.run(SCOPE.set, inherited)
        is_expected = not thread.daemon
        thread.run = functools.partial(_run_in, inherited, thread.run)  # type: ignore[method-assign]
        start_as_daemon(thread, start)
        return owners.note_start(thread, is_expected=is_expected)

    patches.set(threading.Thread, "start", start_in_scope)


def _follow_pools(patches: Patches) -> None:
    submit: Callable[..., Future[Any]] = ThreadPoolExecutor.submit

    @functools.wraps(submit)
    def submit_in_scope(
        pool: ThreadPoolExecutor, function: Callable[..., Any], /, *args: Any, **kwargs: Any
    ) -> Future[Any]:
        scope = SCOPE.get() or Scope(NOBODY, worker=current_task() or threading.current_thread())
        if scope is OUTSIDE or not patches.are_on:
            return submit(pool, function, *args, **kwargs)
        token = SCOPE.set(Scope(NOBODY))  # a thread started now will serve other cases too
        try:
            job = submit(pool, _run_in, scope, functools.partial(function, *args, **kwargs))
        finally:
            SCOPE.reset(token)
        if not scope.recording.closed:
            setattr(job, _SENDER, scope.recording)
            scope.recording.expected.add(job)
            job.add_done_callback(scope.recording.expected.discard)
        return job

    patches.set(ThreadPoolExecutor, "submit", submit_in_scope)


def _follow_processes(patches: Patches) -> None:
    start = subprocess.Popen.__init__

    @functools.wraps(start)
    def start_and_note(process: Any, *args: Any, **kwargs: Any) -> None:
        if kwargs.get("env") is not None and patches.are_on:
            kwargs["env"] = {**kwargs["env"], PARENT_VARIABLE: str(os.getpid())}
        start(process, *args, **kwargs)
        owners.note_start(process)

    patches.set(subprocess.Popen, "__init__", start_and_note)


def _follow_answers(patches: Patches, kind: type, sending: str, receiving: str) -> None:
    """Notice a run that gets its answer from another run, as in a batch that one of them sends."""
    send, receive = getattr(kind, sending), getattr(kind, receiving)

    @functools.wraps(send)
    def send_from_run(carrier: object, *args: Any, **kwargs: Any) -> None:
        scope = SCOPE.get()
        if scope and not scope.recording.closed and not isinstance(carrier, Turn):
            setattr(carrier, _SENDER, scope.recording)
        send(carrier, *args, **kwargs)

    @functools.wraps(receive)
    def receive_in_run(carrier: object, *args: Any, **kwargs: Any) -> Any:
        answer = receive(carrier, *args, **kwargs)
        if (sender := getattr(carrier, _SENDER, None)) and (scope := SCOPE.get()):
            owners.note_answer(sender, scope.recording)
        return answer

    patches.set(kind, sending, send_from_run)
    patches.set(kind, receiving, receive_in_run)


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
        scope = SCOPE.get()
        to_errors = scope and scope is not OUTSIDE and not isinstance(sys.stderr, _RoutedOutput)
        return getattr(sys.stderr if to_errors else self._stream, name)
