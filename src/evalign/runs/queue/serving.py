"""Running a worker, and deciding what each run may use there."""

import asyncio
import os
import signal
import socket
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import replace
from importlib import import_module

from evalign.evaluators.generated.policy import OPEN_POLICY
from evalign.providers.models import Models
from evalign.runs.queue.orders import ordered_models
from evalign.runs.queue.shifts import Sharing, Tools, Workplace
from evalign.runs.queue.worker import Worker
from evalign.runs.setup import RunSetup, run_setup, selected_specs
from evalign.store.accounts import has_accounts
from evalign.store.cache import StoredCalls
from evalign.store.database import Store
from evalign.store.evaluations import StoredColumn
from evalign.store.queue_setup import install_queue, limit_idle_transactions
from evalign.store.runs import Run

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
            open_tools=open_tools,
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


@asynccontextmanager
async def open_tools(
    store: Store, run: Run, columns: Sequence[StoredColumn], sharing: Sharing
) -> AsyncIterator[Tools]:
    def tools(setup: RunSetup) -> Tools:
        return Tools(setup.plan(columns, run.selection), setup.models, setup.cache.writer)

    force = bool(run.options.get("force"))
    # An order may name variables of this machine, which a team's columns must not read.
    ordered = ordered_models(run.options["queue"])
    if ordered and not await store.reading(has_accounts):
        cache = StoredCalls(store)
        models = Models(**ordered, **sharing._asdict(), cache=cache, force=force)
        async with cache, models:
            yield tools(RunSetup(models, OPEN_POLICY, cache))
    else:
        specs = selected_specs(columns, run.selection)
        async with run_setup(store, specs, force=force, **sharing._asdict()) as setup:
            # A studio on loopback lends its own environment. That is no claim on this one.
            secrets = {} if setup.api_policy.secrets is os.environ else setup.api_policy.secrets
            yield tools(replace(setup, api_policy=replace(setup.api_policy, secrets=secrets)))
