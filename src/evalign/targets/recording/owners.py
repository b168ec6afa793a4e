"""Decides which run a step belongs to, and never by guessing.

A step is a run's if it happens in that run's context, or in a shared worker while that run is the
only one that the worker can be serving. Any other step puts every run that it could belong to in
doubt. The engine then runs those again, one at a time.
"""

import asyncio
import contextlib
import os
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from typing import Any

from evalign.targets.recording.child_steps import Inbox, outbox
from evalign.targets.recording.scopes import NOBODY, OUTSIDE, SCOPE, Recording, Scope
from evalign.targets.recording.workers import (
    CHILD_PROCESSES,
    current_task,
    is_alive,
    processes_are_busy,
    survey,
)

OWN_WORK_SECONDS = 5.0
"""How long a run waits for its threads and pool jobs once the agent has returned."""
WORKER_SECONDS = 2.0
"""How long a busy worker may go without a step before it is no longer waited for."""
_MOST_WORKER_SECONDS = 30.0
_QUIET_SECONDS = 0.2
_POLL_SECONDS = 0.01

_lock = threading.RLock()
_inbox: Inbox | None = None
_tracking_in = 0
_running: set[Recording] = set()
_last_ended = NOBODY
_last_shared_step = 0.0
_ownerless: set[Any] = set()
"""The tasks and processes that belong to no run under way."""
_shared: set[Any] = set()
"""The workers that have recorded a step with no run's context."""
_left_busy: dict[Any, list[Recording]] = {}
"""For each worker, the runs that have ended since it last had nothing to do."""
_never_idle: set[Any] = set()


class RunnerThread(threading.Thread):
    """One of Evalign's threads, in which agents run."""

    def __init__(self, **options: Any) -> None:
        super().__init__(daemon=False, **options)


@contextlib.contextmanager
def tracking() -> Iterator[None]:
    global _inbox, _tracking_in, _last_ended, _last_shared_step
    with contextlib.closing(Inbox()) as inbox:
        _inbox, _tracking_in = inbox, os.getpid()
        try:
            yield
        finally:
            _inbox, _last_ended, _last_shared_step = None, NOBODY, 0.0


def scope_of_step(name: str) -> Scope | None:
    """Call this as a step begins. None means that it is not to be recorded."""
    scope = SCOPE.get()
    if _inbox is None or os.getpid() != _tracking_in:
        if scope and scope.recording.is_outbox:
            return scope
        to_parent = outbox()
        return Scope(to_parent) if to_parent else None
    if scope is OUTSIDE:
        return None
    scope = scope or Scope(NOBODY)
    recording, thread, task = scope.recording, threading.current_thread(), current_task()
    is_own = thread is recording.runner or (task is not None and task is recording.task)
    if not recording.closed:
        recording.has_steps = True
        if not is_own:
            recording.helpers.add(scope.worker or task)
        return scope
    if recording is not NOBODY and (is_own or not recording.left_workers):
        recording.doubt(too_late(name))
        return None
    owner = _only_owner(scope.worker or task or thread, name)
    return Scope(owner) if owner else None


def too_late(name: str) -> str:
    return (
        f"The step '{name}' ran after the agent had returned. "
        "Have the agent wait for the work that it starts."
    )


def note_start(worker: object, *, is_expected: bool = False) -> None:
    """Note a thread, task or process that the current code has started."""
    scope = SCOPE.get()
    if scope and not scope.recording.closed:
        scope.recording.started.add(worker)
        if is_expected:
            scope.recording.expected.add(worker)
    elif _inbox and scope is not OUTSIDE and not isinstance(worker, threading.Thread):
        _ownerless.add(worker)


def note_answer(sender: Recording, receiver: Recording) -> None:
    """A run that answers another may have taken steps for it."""
    if sender.has_steps and receiver in sender.overlapped:
        for recording in (sender, receiver):
            recording.doubt(
                "Another case did part of this one's work, so it cannot be told whose steps are "
                "whose. Test them in separate runs."
            )


def begin_run(recording: Recording) -> None:
    with _lock:
        _take_child_steps()
        if _left_busy:
            _busy_workers()
        for other in _running:
            other.overlapped.add(recording)
            recording.overlapped.add(other)
        _running.add(recording)


def end_run(recording: Recording) -> None:
    global _last_ended
    with _lock:
        _take_child_steps()
        _running.discard(recording)
        _last_ended = recording
        survivors = survey({*recording.started, *recording.helpers}, recording.helpers)
        survivors.pop(CHILD_PROCESSES, None)
        recording.left_workers = any(map(is_alive, list(recording.started)))
        if survivors and recording.helpers and recording.overlapped:
            # A worker that this run started has its context whoever sends the jobs.
            for each in (recording, *recording.overlapped):
                each.doubt(_unknown_owner("A step"))
        _ownerless.update(w for w in list(recording.started) if not isinstance(w, threading.Thread))
        recording.started.clear()
        recording.helpers.clear()
        for worker in _busy_workers():
            _left_busy.setdefault(worker, []).append(recording)


async def wait_for_own_work(recording: Recording) -> None:
    """Let the threads and pool jobs that the agent left behind finish, since they are its run's."""
    deadline = time.monotonic() + OWN_WORK_SECONDS
    while recording.expected:
        left = list(recording.expected)
        threads = survey(left, recording.helpers)
        if not any(threads.values()) and not any(isinstance(work, Future) for work in left):
            return
        if time.monotonic() > deadline:
            recording.fault = recording.fault or (
                f"A thread or pool job was still running {OWN_WORK_SECONDS:g} s after the agent "
                "returned, so steps may be missing. Have the agent wait for it, or make a thread "
                "that never ends a daemon."
            )
            return
        await asyncio.sleep(_POLL_SECONDS)


async def wait_for_workers(recording: Recording = NOBODY) -> None:
    """Wait until no worker has a job in hand, so that their steps come before the next run."""
    start = time.monotonic()
    while True:
        with _lock:
            _take_child_steps()
            busy = _busy_workers(list(recording.started)) - _never_idle
        now = time.monotonic()
        # A worker that collects a batch waits on its queue for a moment with jobs in hand.
        if not busy and (not _last_shared_step or now - start > _QUIET_SECONDS):
            return
        silence = now - max(start, _last_shared_step)
        if silence > WORKER_SECONDS or now - start > _MOST_WORKER_SECONDS:
            _never_idle.update(busy)
            return
        await asyncio.sleep(_POLL_SECONDS)


def _only_owner(worker: object, name: str) -> Recording | None:
    """Return the one run that a shared worker can be serving, or else put them all in doubt."""
    global _last_shared_step
    with _lock:
        _last_shared_step = time.monotonic()
        _shared.add(worker)
        earlier = _left_busy.get(worker, [])
        if len(_running) == 1 and not earlier:
            return next(iter(_running))
        for recording in [*_running, *earlier] or [_last_ended]:
            recording.doubt(_unknown_owner(f"The step '{name}'"))
        del earlier[1:]  # they know now, and one is enough to keep the worker suspect
        return None


def _unknown_owner(step: str) -> str:
    return (
        f"{step} ran in a thread, task or process that may have been working for another case, so "
        "it cannot be told whose step it is. Record the step where the job is sent, or have the "
        "agent wait for the job and the worker take its jobs from a queue.Queue or asyncio.Queue."
    )


def _take_child_steps() -> None:
    for key, timed, fault in _inbox.take() if _inbox else ():
        if owner := _only_owner(CHILD_PROCESSES, timed.step.name):
            owner.child_steps[key] = timed
            owner.fault = owner.fault or fault


def _busy_workers(also: Iterable[object] = ()) -> set[Any]:
    """Find the workers that may have a job in hand, and forget what is known of the others."""
    for workers in (_ownerless, _shared):
        workers -= {worker for worker in list(workers) if not is_alive(worker)}
    callers = (threading.main_thread(), threading.current_thread())
    threads = [
        thread
        for thread in threading.enumerate()
        if thread not in callers and not isinstance(thread, RunnerThread)
    ]
    states = survey({*threads, *_ownerless, *_shared, *also}, _shared)
    busy = {worker for worker, is_busy in states.items() if is_busy}
    if processes_are_busy():
        busy.add(CHILD_PROCESSES)
    for worker in _left_busy.keys() - busy:
        del _left_busy[worker]
    _never_idle.intersection_update(busy)
    return busy
