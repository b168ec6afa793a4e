"""The process that works on one of the studio's runs."""

import asyncio
import os
import signal
import sys
import threading
from contextlib import suppress

from evalign.core.errors import InputError, RunStoppedError
from evalign.core.remedies import worded_by
from evalign.providers.budget import CostCap
from evalign.runs.scoring.engine import Engine
from evalign.runs.scoring.selecting import rows_of
from evalign.runs.scoring.stops import stop_asked
from evalign.runs.setup import run_setup, selected_specs
from evalign.store.database import Store, StoreError, open_store
from evalign.store.evaluations import columns_of, get_evaluation
from evalign.store.runs import end_run, get_run, release_run, save_maybe_billed
from evalign.studio.wording import FormFields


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


class _CapOfRun(CostCap):
    """A cap that holds over all the processes that work on a run, one after the other."""

    charged = 0.0

    async def charge(self, dollars: float) -> None:
        await self.reserve(0.0)
        self.settle(0.0, dollars)

    def settle(self, reserved: float, spent: float) -> None:
        self.charged += spent
        super().settle(reserved, spent)


async def _compute(store: Store, run_id: int) -> None:
    run = await store.reading(get_run, run_id)
    evaluation = await store.reading(get_evaluation, run.evaluation_id) if run else None
    if run is None or evaluation is None:
        return
    if run.status != "running":
        raise stop_asked()
    columns = await store.reading(columns_of, evaluation.id)
    specs, force = selected_specs(columns, run.selection), bool(run.options.get("force"))
    if not specs:
        return
    cap = None
    if (max_cost := run.options.get("max_cost")) is not None:
        cap = _CapOfRun(max_cost)
        await cap.charge(run.most_spent)
    async with run_setup(store, specs, budget=cap, force=force) as setup:
        plan = setup.plan(columns, run.selection)
        if changed := [
            c.stored for c in plan.columns if c.stored.fingerprint != c.bound.fingerprint
        ]:
            message = f"The model of '{changed[0].name}' has changed. Start a new run."
            raise RunStoppedError("changed", message)
        engine = Engine(store, run.id, plan, setup.models, setup.cache.writer)
        try:
            await engine.compute(rows_of(evaluation, run.selection))
        finally:
            if cap:
                with store.write() as connection:
                    save_maybe_billed(connection, run.id, cap.charged)


async def _until_the_server_leaves(store: Store, run_id: int) -> None:
    loop, working = asyncio.get_running_loop(), asyncio.create_task(work_on(store, run_id))

    def leave(*_: object) -> None:
        with suppress(RuntimeError):  # the work has just ended by itself
            loop.call_soon_threadsafe(lambda: working.cancelling() or working.cancel())

    def wait_for_server() -> None:
        os.read(from_server, 1)
        leave()

    from_server = _take_stdin()
    signal.signal(signal.SIGTERM, leave)
    threading.Thread(target=wait_for_server, daemon=True).start()
    await working


def _take_stdin() -> int:
    """Move the pipe away from stdin: on Windows, loading NumPy hangs while stdin is being read."""
    pipe = os.dup(sys.stdin.fileno())
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, sys.stdin.fileno())
    os.close(nothing)
    return pipe


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(5)  # on a busy machine, pages come first
    with open_store() as opened, worded_by(FormFields()):
        asyncio.run(_until_the_server_leaves(opened, int(sys.argv[1])))
