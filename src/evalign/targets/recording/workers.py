"""Looks at the application's threads, tasks and processes to see whether they still have work."""

import asyncio
import queue
import subprocess
import sys
import threading
from collections.abc import Container, Iterable, Iterator
from concurrent.futures import thread as pool_threads
from types import FrameType
from typing import Any

from evalign.targets.recording.user_code import is_library

CHILD_PROCESSES = "child processes"
"""Stands for all of them as one worker, since a step does not say which one it came from."""

_QUEUE_READS = (queue.Queue.get.__code__, asyncio.Queue.get.__code__)
_POOL_LOOP = pool_threads._worker.__code__
_WAIT = threading.Condition.wait.__code__


def current_task() -> "asyncio.Task[Any] | None":
    loop = asyncio._get_running_loop()
    return asyncio.current_task(loop) if loop else None


def is_alive(worker: object) -> bool:
    if isinstance(worker, threading.Thread):
        return worker.is_alive()
    if isinstance(worker, subprocess.Popen):
        return worker.poll() is None
    return isinstance(worker, asyncio.Task) and not worker.done()


def survey(workers: Iterable[Any], known: Container[object]) -> dict[Any, bool]:
    """Map each live worker that runs the user's code, or is `known`, to whether it is busy.

    Only one that waits on an empty queue is sure to have no job in hand.
    """
    states: dict[Any, bool] = {}
    innermost = None
    for worker in filter(is_alive, workers):
        if isinstance(worker, subprocess.Popen):
            states[CHILD_PROCESSES] = True
            continue
        if isinstance(worker, threading.Thread):
            innermost = innermost or sys._current_frames()
            frames = list(_callers(innermost.get(worker.ident or 0)))
        else:
            frames = list(_awaiters(worker.get_coro()))[::-1]
        if frames and frames[0].f_code is _POOL_LOOP:
            continue  # a pool's thread between jobs
        if worker in known or _will_run_user_code(worker, frames):
            states[worker] = not _waits_for_a_job(frames)
    return states


def processes_are_busy() -> bool:
    """Tell whether a process pool has jobs left, or a `multiprocessing.Process` still runs."""
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing is None:
        return False
    pools: list[Any] = [t for t in threading.enumerate() if hasattr(t, "pending_work_items")]
    pooled = {process for pool in pools for process in list(pool.processes.values())}
    return any(pool.pending_work_items for pool in pools) or any(
        not child.daemon and child not in pooled for child in multiprocessing.active_children()
    )


def _will_run_user_code(worker: object, frames: list[FrameType]) -> bool:
    codes = [frame.f_code for frame in frames]
    # A timer, or a thread that has only just started, is not in its function yet.
    target = getattr(worker, "_target", None) or getattr(worker, "function", None)
    while hasattr(target, "__wrapped__") or hasattr(target, "func"):
        target = getattr(target, "__wrapped__", None) or target.func  # type: ignore[union-attr]
    if code := getattr(target, "__code__", None):
        codes.append(code)
    is_step = any(
        frame.f_globals.get("__name__") == "evalign.targets.recording.recorder" for frame in frames
    )
    return is_step or not all(is_library(code.co_filename) for code in codes)


def _waits_for_a_job(frames: list[FrameType]) -> bool:
    reader = next((frame for frame in frames[:2] if frame.f_code in _QUEUE_READS), None)
    if reader is None:
        return False
    jobs = reader.f_locals.get("self")
    if isinstance(jobs, asyncio.Queue):
        return jobs.empty()
    return isinstance(jobs, queue.Queue) and frames[0].f_code is _WAIT and not jobs.queue


def _callers(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def _awaiters(coroutine: Any) -> Iterator[FrameType]:
    while frame := getattr(coroutine, "cr_frame", None):
        yield frame
        coroutine = coroutine.cr_await
