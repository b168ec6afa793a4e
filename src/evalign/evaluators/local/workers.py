"""The threads that do the arithmetic, shared by every run in the process."""

import asyncio
import os
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_pool = ThreadPoolExecutor(min(_CORES, 8), thread_name_prefix="evalign-local")
_current = threading.local()


async def in_worker(work: Callable[[], T]) -> T:
    """Run off the event loop, first come first served, so that rows finish one after another."""
    cancelled = threading.Event()

    def run() -> T:
        _current.cancelled = cancelled
        return work()

    try:
        return await asyncio.wrap_future(_pool.submit(run))
    finally:
        cancelled.set()


def stop_if_cancelled() -> None:
    """Long work calls this between its steps, since a thread cannot be stopped from outside."""
    if hasattr(_current, "cancelled") and _current.cancelled.is_set():
        raise CancelledError


def in_background(work: Callable[[], T]) -> Future[T]:
    """Start a long wait, such as a download, on a thread that does not hold up the exit."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
