"""Running a worker, and deciding what each run may use there."""

import asyncio
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

from evalign.runs.queue.shifts import Workplace
from evalign.runs.queue.worker import Worker
from evalign.store.database import Store
from evalign.store.queue_setup import install_queue, limit_idle_transactions

_MOST_CALLS = 128
"""What a worker has in flight when it dies is paid for twice, so that is kept moderate."""
_SLOW_TO_LOAD = ("evalign.providers.chat", "genai_prices.data")
"""Loaded before the worker reports for work, so that its first run need not wait for them."""
_DATABASE_THREADS = 16
_SIGNALS = (signal.SIGINT, signal.SIGTERM)


async def work(store: Store, concurrency: int | None) -> None:
    """Work on queued runs until SIGTERM or Ctrl-C. A second signal ends the process at once."""
    loop = asyncio.get_running_loop()
    loop.set_default_executor(ThreadPoolExecutor(_DATABASE_THREADS))
    install_queue(store)
    for module in _SLOW_TO_LOAD:
        import_module(module)
    limit_idle_transactions(store)
    worker = Worker(
        Workplace(
            store=store,
            name=socket.gethostname(),
            concurrency=concurrency,
            slots=asyncio.Semaphore(concurrency or _MOST_CALLS),
        )
    )

    def leave(received: int, _frame: object) -> None:
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        loop.call_soon_threadsafe(lambda: worker.leave(urgent=received == signal.SIGINT))

    for number in _SIGNALS:
        signal.signal(number, leave)
    await worker.work()
