"""Keeps cases apart when a long-lived thread or task of the user's serves several of them.

A job in a `queue.Queue` is followed to its worker. Where a worker gets its jobs in another way, or
takes those of several cases at once, these cases are errors: their steps could be missing, or be
each other's.
"""

import asyncio
import functools
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from queue import Queue
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from evalign.traces.recording import RUNNING, SCOPE, Recording, Scope

_GRACE_SECONDS = 0.5

_fed_by_queue: "WeakSet[asyncio.Task[Any]]" = WeakSet()


class _InHand(threading.local):
    """The runs whose jobs this thread has taken since it last began a step or answered anyone."""

    def __init__(self) -> None:
        self.runs: set[Recording] = set()


_in_hand = _InHand()


@functools.cache
def follow_queues() -> None:
    put, get, get_async = Queue._put, Queue._get, asyncio.Queue.get_nowait
    senders: WeakKeyDictionary[Queue[Any], deque[Scope | None]] = WeakKeyDictionary()
    mine = threading.local()

    def put_with_sender(queue: Queue[Any], item: object) -> None:
        put(queue, item)
        _in_hand.runs.clear()
        scope = SCOPE.get()
        if getattr(mine, "taken", None) == (id(queue), id(item)):  # a resource, and no job
            if scope and scope.borrower is threading.current_thread():
                SCOPE.set(mine.home)
            scope = None
        if scope or queue in senders:
            senders.setdefault(queue, deque()).append(scope)

    def get_with_sender(queue: Queue[Any]) -> Any:
        item = get(queue)
        mine.taken = (id(queue), id(item))
        waiting = senders.get(queue, ())
        sender = senders[queue].popleft() if len(waiting) > len(queue.queue) else None
        scope, thread = SCOPE.get(), threading.current_thread()
        if scope is None or scope.heir is thread:
            mine.home = scope
        elif scope.borrower is not thread:
            return item  # a case's own thread, or a pool's, never changes sides
        if sender and thread is not sender.recording.runner:
            SCOPE.set(sender._replace(heir=None, borrower=thread))
            _in_hand.runs = {run for run in (*_in_hand.runs, sender.recording) if not run.closed}
        return item

    def get_in_task(queue: asyncio.Queue[Any]) -> Any:
        scope, task = SCOPE.get(), _current_task()
        if scope and task and task is not scope.recording.task:
            _fed_by_queue.add(task)
        return get_async(queue)

    Queue._put, Queue._get = put_with_sender, get_with_sender  # type: ignore[method-assign,assignment]
    asyncio.Queue.get_nowait = get_in_task  # type: ignore[method-assign,assignment]
    for kind, name in ((Future, "set_result"), (Future, "set_exception"), (threading.Event, "set")):
        setattr(kind, name, _as_answer(getattr(kind, name)))


def _as_answer(method: Callable[..., None]) -> Callable[..., None]:
    """A job that was answered with no step, as from a cache, is no part of the next one."""

    @functools.wraps(method)
    def answer(*args: Any, **kwargs: Any) -> None:
        _in_hand.runs.clear()
        method(*args, **kwargs)

    return answer


def refuse_batch(scope: Scope, name: str) -> None:
    """Call this as a step begins. If its thread holds the jobs of several runs, all are errors."""
    if scope.borrower is not threading.current_thread():
        return
    runs, _in_hand.runs = _in_hand.runs, set()
    if len(runs) > 1:
        for run in runs:
            run.fault = run.fault or (
                f"The step '{name}' ran in a thread that had taken the jobs of several cases, so "
                "it cannot be told whose step it is. Record it where the job is sent, or test "
                "with --concurrency 1."
            )


def stray_scope() -> Scope | None:
    """Stand in for the scope of a thread that was started before any run."""
    thread = threading.current_thread()
    if all(thread is not recording.runner for recording in list(RUNNING)):
        nowhere = Recording()
        nowhere.close()
        return Scope(nowhere, heir=thread)
    return None


def note_worker(scope: Scope, name: str) -> None:
    """Note a finished step whose thread or task was not handed that work by a case."""
    if len(RUNNING) == 1 and not scope.recording.closed:
        return
    thread, task = threading.current_thread(), _current_task()
    fed_task = task if task and task in _fed_by_queue else None
    if worker := thread if scope.heir is thread else fed_task:
        for recording in list(RUNNING):
            recording.doubts.setdefault(worker, (name, scope.recording))


async def doubt_about(recording: Recording) -> str | None:
    """Wait for each noted worker to end. One that outlives the run that started it is shared."""
    for worker, (name, starter) in list(recording.doubts.items()):
        since = time.monotonic()
        while _is_alive(worker) and not starter.abandoned:
            if not starter.closed:
                since = time.monotonic()
            elif time.monotonic() - since > _GRACE_SECONDS:
                return (
                    f"The step '{name}' ran in a thread or task that outlives its case, so it "
                    "cannot be told whose step it is. Send a thread its jobs through a queue.Queue "
                    "or a ThreadPoolExecutor, or run each in the sender's "
                    "contextvars.copy_context()."
                )
            await asyncio.sleep(0.01)
    return None


def _is_alive(worker: "threading.Thread | asyncio.Task[Any]") -> bool:
    return worker.is_alive() if isinstance(worker, threading.Thread) else not worker.done()


def _current_task() -> "asyncio.Task[Any] | None":
    loop = asyncio._get_running_loop()
    return asyncio.current_task(loop) if loop else None
