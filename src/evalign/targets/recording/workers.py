"""Looks at the application's threads, tasks and processes to see whether they still have work."""

import asyncio
import itertools
import linecache
import re
import subprocess
import sys
import threading
import time
from collections.abc import Container, Iterable, Iterator
from types import FrameType
from typing import Any

from evalign.targets.recording.user_code import is_library

POOLS = "process pools"
"""Stands for the jobs of all `multiprocessing` pools and process executors, as one worker."""

_QUEUE_MODULES = ("queue", "asyncio.queues", "multiprocessing.queues")
_GET_CALL = re.compile(rb"(?:.*\.)?get\((?:block=|timeout=|True|\))[^()]*\)?")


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
