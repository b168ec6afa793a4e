"""Decides which run a step belongs to.

A step is a run's own if it happens in that run's thread, or in a task or executor job that the run
started. Any other step could belong to any run that has begun since the process was last quiet.
If there is only one such run, the step is that run's. Otherwise they are all in doubt, and the
engine repeats them one at a time. A run that is alone lasts until the process is quiet again.
"""

import asyncio
import contextlib
import itertools
import linecache
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Container, Iterable, Iterator
from concurrent.futures import Future
from types import FrameType
from typing import Any

from evalign.core.files import is_library
from evalign.targets.recording.child_steps import ChildStep, outbox, receiving
from evalign.targets.recording.scopes import NOBODY, OUTSIDE, SCOPE, Recording, Scope

POOLS = "process pools"
"""Stands for the jobs of all `multiprocessing` pools and process executors, as one worker."""

_QUEUE_MODULES = ("queue", "asyncio.queues", "multiprocessing.queues")
_GET_CALL = re.compile(rb"(?:.*\.)?get\((?:block=|timeout=|True|\))[^()]*\)?")
OWN_WORK_SECONDS = 5.0
"""How long a run waits for its threads and pool jobs once the agent has returned."""
WORKER_SECONDS = 2.0
"""How long a busy worker may go without a step before it is no longer waited for."""
_MOST_WORKER_SECONDS = 30.0
_QUIET_SECONDS = 0.2
_POLL_SECONDS = 0.01

_UNKNOWN_OWNER = (
    "{} ran in a thread, task or process that may have been working for another case, so it "
    "cannot be told whose step it is. Record the step where the job is sent, or have the agent "
    "wait for the job and the worker take its jobs from a queue."
)

_lock = threading.RLock()
_tracking_in = 0
"""The id of the process in which Python agents are being tested."""
_candidates: list[Recording] = []
"""The runs that have begun since the process was last quiet."""
_last_alone = NOBODY
_last_shared_step = 0.0
_started: set[Any] = set()
"""The tasks, timers and processes that agents have started."""
_shared: set[Any] = set()
"""The workers that have taken a step outside a run's own context."""
_left_busy: dict[Any, list[Recording]] = {}
"""The workers that are no longer waited for, each with the runs that it may still be serving."""


def current_task() -> "asyncio.Task[Any] | None":
    loop = asyncio._get_running_loop()
    return asyncio.current_task(loop) if loop else None


def other_workers() -> list[Any]:
    """List the other threads, the `multiprocessing` processes that are in no pool, and `POOLS`."""
    callers = (threading.main_thread(), threading.current_thread())
    threads: list[Any] = [thread for thread in threading.enumerate() if thread not in callers]
    multiprocessing = sys.modules.get("multiprocessing")
    children = multiprocessing.active_children() if multiprocessing else []
    pooled = {p for thread in threads for p in list(getattr(thread, "processes", {}).values())}
    return [*threads, *(c for c in children if c not in pooled and "Pool" not in c.name), POOLS]


def is_alive(worker: Any) -> bool:
    if worker is POOLS:
        return any(map(_has_pool_jobs, threading.enumerate()))
    if isinstance(worker, subprocess.Popen):
        return worker.poll() is None
    if isinstance(worker, asyncio.TimerHandle):
        return not worker.cancelled() and worker.when() > time.monotonic() - 0.1
    if isinstance(worker, asyncio.Future):
        return not worker.done()
    return hasattr(worker, "is_alive") and not getattr(worker, "_closed", 0) and worker.is_alive()


def is_server(worker: Any) -> bool:
    """Tell whether it is a process that is meant to stay and wait for requests."""
    if isinstance(worker, subprocess.Popen):
        return worker.stdin is not None and not worker.stdin.closed
    return hasattr(worker, "sentinel") and worker.daemon


def survey(workers: Iterable[Any], known: Container[object]) -> dict[Any, bool]:
    """Map each live worker that runs the user's code, or is `known`, to whether it is busy.

    Only a thread or task that waits on a queue is taken to have no job in hand.
    """
    states: dict[Any, bool] = {}
    innermost = None
    for worker in filter(is_alive, workers):
        if isinstance(worker, threading.Thread):
            innermost = innermost or sys._current_frames()
            frames = list(_callers(innermost.get(worker.ident or 0)))
        elif isinstance(worker, asyncio.Task):
            frames = list(_awaiters(worker.get_coro()))[::-1]
        else:
            states[worker] = True
            continue
        if worker in known or _will_run_user_code(worker, frames):
            states[worker] = not _waits_for_a_job(frames)
    return states


def _has_pool_jobs(thread: Any) -> bool:
    """Each pool has a thread that collects its results and holds the table of unfinished jobs."""
    tables = [part for part in getattr(thread, "_args", ()) if type(part).__name__ == "_PoolCache"]
    return any(tables) or bool(getattr(thread, "pending_work_items", None))


def _will_run_user_code(worker: object, frames: list[FrameType]) -> bool:
    codes = [frame.f_code for frame in frames]
    # A timer, or a thread that has only just started, is not in its function yet.
    target = getattr(worker, "_target", None) or getattr(worker, "function", None)
    while hasattr(target, "__wrapped__") or hasattr(target, "func"):
        target = getattr(target, "__wrapped__", None) or target.func  # type: ignore[union-attr]
    if code := getattr(target, "__code__", None):
        codes.append(code)
    is_step = any(_module(frame) == "evalign.targets.recording.recorder" for frame in frames)
    return is_step or not all(is_library(code.co_filename) for code in codes)


def _waits_for_a_job(frames: list[FrameType]) -> bool:
    if any(f.f_code.co_name == "get" and _module(f) in _QUEUE_MODULES for f in frames):
        return True
    # `SimpleQueue.get` is written in C and has no frame, so only its caller's source shows it.
    return bool(frames and _GET_CALL.fullmatch(_current_expression(frames[0])))


def _current_expression(frame: FrameType) -> bytes:
    positions = itertools.islice(frame.f_code.co_positions(), max(frame.f_lasti, 0) // 2, None)
    line, last_line, start, end = next(positions)
    if line is None or line != last_line:
        return b""
    return linecache.getline(frame.f_code.co_filename, line).encode()[start:end]


def _module(frame: FrameType) -> object:
    return frame.f_globals.get("__name__")


def _callers(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def _awaiters(coroutine: Any) -> Iterator[FrameType]:
    while frame := getattr(coroutine, "cr_frame", None):
        yield frame
        coroutine = coroutine.cr_await


class RunnerThread(threading.Thread):
    """One of Evalign's threads, in which agents run."""

    def __init__(self, **options: Any) -> None:
        super().__init__(daemon=False, **options)


@contextlib.contextmanager
def tracking() -> Iterator[None]:
    global _tracking_in, _last_alone, _last_shared_step
    with receiving(_add_child_step):
        _tracking_in = os.getpid()
        try:
            yield
        finally:
            _tracking_in, _last_alone, _last_shared_step = 0, NOBODY, 0.0
            _candidates.clear()


def scope_of_step(name: str) -> Scope | None:
    """Call this as a step begins. None means that it is not to be recorded."""
    scope = SCOPE.get()
    if not _tracking_in or os.getpid() != _tracking_in:
        if scope and scope.recording.is_outbox:
            return scope
        to_parent = outbox()
        return Scope(to_parent) if to_parent else None
    if scope is OUTSIDE:
        return None
    scope = scope or Scope(NOBODY)
    recording, thread, task = scope.recording, threading.current_thread(), current_task()
    is_own = thread is recording.runner or (task is not None and task is recording.task)
    if not recording.closed and scope.worker is None:
        recording.has_steps = True
        if not is_own:
            recording.helpers.add(task)
        return scope
    if recording.closed and recording is not NOBODY and (is_own or not recording.left_workers):
        recording.doubt(too_late(name))
        return None
    owner = _only_owner(scope.worker or task or thread, name)
    if owner is None:
        return None
    return scope if owner is recording else Scope(owner)


def too_late(name: str) -> str:
    return (
        f"The step '{name}' ran after the agent had returned. "
        "Have the agent wait for the work that it starts."
    )


def note_start(worker: object, *, is_expected: bool = False) -> None:
    """Note a thread, task, timer or process that the current code has started."""
    scope = SCOPE.get()
    if scope and not scope.recording.closed:
        scope.recording.started.add(worker)
        if is_expected:
            scope.recording.expected.add(worker)
    elif _tracking_in and scope is not OUTSIDE:
        _started.add(worker)


def note_answer(sender: Recording, receiver: Recording) -> None:
    """A run that answers another, as in a batch, may have taken steps for it."""
    both = sender, receiver
    if sender.has_steps and sender is not receiver and all(each in _candidates for each in both):
        _doubt(both, "A step")


def begin_run(recording: Recording) -> None:
    with _lock:
        if _left_busy:
            _survey()
        _candidates.append(recording)


def end_run(recording: Recording) -> None:
    with _lock:
        left = set(filter(is_alive, list(recording.started)))
        tasks = [w for w in (*left, *recording.helpers) if isinstance(w, asyncio.Task)]
        # A task that outlives its run may be a worker, which has this context whoever sends jobs.
        if recording.helpers and len(_candidates) > 1 and survey(tasks, recording.helpers):
            _doubt(_candidates, "A step")
        recording.left_workers = bool(left)
        _started.update(left)
        recording.started.clear()
        recording.helpers.clear()


async def wait_for_own_work(recording: Recording) -> None:
    """Let the threads and pool jobs that the agent left behind finish, since they are its run's."""
    deadline = time.monotonic() + OWN_WORK_SECONDS
    while left := list(recording.expected):
        if not any(survey(left, _shared).values()) and not any(isinstance(w, Future) for w in left):
            return
        if time.monotonic() > deadline:
            recording.fault = recording.fault or _still_running("A thread or pool job")
            return
        await asyncio.sleep(_POLL_SECONDS)


async def wait_for_workers(alone: Recording | None = None) -> None:
    """Wait until the process is quiet, so that later steps are not those of the runs so far.

    Call it with a run whose agent has returned, which waits only while it is the only one, or
    with no argument when no run is under way.
    """
    global _last_alone
    start = last_busy = time.monotonic()
    while True:
        with _lock:
            if alone and _candidates != [alone]:
                return
            states, now = _survey(alone.started if alone else ()), time.monotonic()
            busy = {worker for worker, is_busy in states.items() if is_busy}
            awaited = busy - _left_busy.keys()
            last_busy = now if awaited else last_busy
            # A worker that collects a batch waits on its queue for a moment with jobs in hand.
            pause = _QUIET_SECONDS if _last_shared_step or len(states) > len(busy) else 0
            is_quiet = not awaited and now - max(last_busy, _last_shared_step) >= pause
            patience = OWN_WORK_SECONDS if POOLS in awaited else WORKER_SECONDS
            is_silent = now - max(start, _last_shared_step) > patience
            if is_quiet or is_silent or now - start > _MOST_WORKER_SECONDS:
                for worker in busy:
                    _left_busy.setdefault(worker, []).extend(_candidates)
                for recording in _candidates if POOLS in busy else ():
                    recording.doubt(_still_running("A job of a process pool"))
                _last_alone = alone or _last_alone
                _candidates.clear()
                return
        await asyncio.sleep(_POLL_SECONDS)


def _only_owner(worker: object, name: str) -> Recording | None:
    """Return the one run that a shared worker can be serving, or else put them all in doubt."""
    global _last_shared_step
    with _lock:
        _last_shared_step = time.monotonic()
        _shared.add(worker)
        earlier = [] if is_server(worker) else _left_busy.get(worker, [])
        if len(_candidates) == 1 and not earlier and not _candidates[0].closed:
            return _candidates[0]
        _doubt([*_candidates, *earlier] or [_last_alone], f"The step '{name}'")
        del earlier[1:]  # they know now, and one is enough to keep the worker suspect
        return None


def _doubt(recordings: Iterable[Recording], step: str) -> None:
    reason = _UNKNOWN_OWNER.format(step)
    for recording in recordings:
        recording.doubt(reason)


def _still_running(work: str) -> str:
    return (
        f"{work} was still running {OWN_WORK_SECONDS:g} s after the agent returned, so steps may "
        "be missing. Have the agent wait for it, or make a thread that never ends a daemon."
    )


def _add_child_step(sent: ChildStep) -> None:
    with _lock:
        process = next((w for w in _left_busy if getattr(w, "pid", None) in sent.pids), POOLS)
        if owner := _only_owner(process, sent.timed.step.name):
            owner.child_steps[sent.key] = sent.timed
            owner.fault = owner.fault or sent.fault


def _survey(also: Iterable[object] = ()) -> dict[Any, bool]:
    """Tell of each worker whether it is busy, and forget what was known of those that are not."""
    for workers in (_started, _shared):
        workers -= {worker for worker in list(workers) if not is_alive(worker)}
    everything = {*other_workers(), *_started, *_shared, *also}
    states = survey((w for w in everything if not isinstance(w, RunnerThread)), _shared)
    for worker in [worker for worker in _left_busy if not states.get(worker)]:
        del _left_busy[worker]
    return states
