"""The process that works on one of the studio's runs."""

import asyncio
import os
import signal
import sys
import threading
from contextlib import suppress

from evalign.api.workspace.run_setup import run_setup, selected_specs
from evalign.core.errors import InputError, RunStoppedError
from evalign.runs.scoring.engine import Engine
from evalign.runs.scoring.selecting import rows_of
from evalign.store.database import Store, StoreError, open_store
from evalign.store.evaluations import columns_of, get_evaluation
from evalign.store.runs import Run, end_run, get_run, release_run


async def work_on(store: Store, run_id: int) -> None:
    """Finish a run or record why it stopped. Cancelled, it leaves the run to the next server."""
    try:
        await _compute(store, run_id)
    except (StoreError, asyncio.CancelledError):
        with suppress(StoreError), store.write() as connection:
            release_run(connection, run_id)
    except RunStoppedError as stop:
        await store.writing(end_run, run_id, stop.kind, str(stop))
    except InputError as error:
        await store.writing(end_run, run_id, "bad_input", str(error))
    else:
        await store.writing(end_run, run_id)


def cap_left(run: Run) -> float | None:
    """What a run may still spend. Once its spending is unknown, that is nothing."""
    cap: float | None = run.options.get("max_cost")
    return None if cap is None else max(cap - run.most_spent, 0.0)


async def _compute(store: Store, run_id: int) -> None:
    run = await store.reading(get_run, run_id)
    evaluation = await store.reading(get_evaluation, run.evaluation_id) if run else None
    if run is None or evaluation is None:
        return
    if run.status != "running":
        raise RunStoppedError("asked", "The run was stopped on request.")
    columns = await store.reading(columns_of, evaluation.id)
    specs, force = selected_specs(columns, run.selection), bool(run.options.get("force"))
    if not specs:
        return
    async with run_setup(store, specs, max_cost=cap_left(run), force=force) as setup:
        plan = setup.plan(columns, run.selection)
        if changed := [
            c.stored for c in plan.columns if c.stored.fingerprint != c.bound.fingerprint
        ]:
            message = f"The model of '{changed[0].name}' has changed. Start a new run."
            raise RunStoppedError("changed", message)
        engine = Engine(store, run.id, plan, setup.models, setup.cache.writer)
        await engine.compute(rows_of(evaluation, run.selection))


async def _until_the_server_leaves(store: Store, run_id: int) -> None:
    loop, working = asyncio.get_running_loop(), asyncio.create_task(work_on(store, run_id))

    def leave(*_: object) -> None:
        with suppress(RuntimeError):  # the work has just ended by itself
            loop.call_soon_threadsafe(lambda: working.cancelling() or working.cancel())

    def wait_for_server() -> None:
        os.read(sys.stdin.fileno(), 1)
        leave()

    signal.signal(signal.SIGTERM, leave)
    threading.Thread(target=wait_for_server, daemon=True).start()
    await working


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(5)  # on a busy machine, pages come first
    with open_store() as opened:
        asyncio.run(_until_the_server_leaves(opened, int(sys.argv[1])))
