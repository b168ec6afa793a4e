"""The run service: how every interface opens a run, works on it and ends it.

The command line and the library describe a new run with `runs.scoring.job` or
`runs.testing.suite`. The studio's process and the workers open a stored one with `open_run`.
"""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from evalign.core.errors import InputError, RunStoppedError
from evalign.providers.budget import Budget, CostCap
from evalign.providers.connections import Connection
from evalign.providers.limiter import SharedLimiter
from evalign.runs.setup import open_models, run_setup, selected_specs
from evalign.runs.supervisor import deleted, interrupted, stop_asked
from evalign.store.accounts import has_accounts
from evalign.store.database import Store, StoreError
from evalign.store.evaluations import columns_of, get_evaluation
from evalign.store.runs import AnyRun, Run, end_run, get_run, release_run

if TYPE_CHECKING:
    from evalign.runs.scoring.engine import Fence, ScoringEngine
    from evalign.runs.scoring.plan import Plan


@dataclass(frozen=True, kw_only=True)
class WorkerShare:
    """The limits within which one worker does its part of a run that others work on too."""

    budget: Budget | None = None
    shared_limiter: SharedLimiter | None = None
    concurrency: int | None = None
    fence: "Fence | None" = None


@asynccontextmanager
async def open_run(
    store: Store, run: Run, share: WorkerShare | None = None
) -> AsyncIterator["ScoringEngine"]:
    """Open a stored run's models and columns, and yield the engine that computes its rows.

    Raises InputError if this process lacks a model, key or host that the run needs, and
    RunStoppedError if the run cannot be continued anywhere. It does not end the run.
    """
    # A test run should not wait for these to load.
    from evalign.runs.scoring.engine import ScoringEngine
    from evalign.runs.scoring.plan import rows_of

    evaluation = await store.reading(get_evaluation, run.evaluation_id)
    columns = await store.reading(columns_of, run.evaluation_id)
    specs = selected_specs(columns, run.selection)
    if evaluation is None or (share and not specs):
        raise deleted()
    options, budget, shared_limiter = run.options, None, None
    if share:
        limits = filter(None, (share.concurrency, options.concurrency))
        options = replace(options, concurrency=min(limits, default=None), max_cost=None)
        budget, shared_limiter = share.budget, share.shared_limiter
    elif options.max_cost is not None:
        budget = CostCap(options.max_cost, spent=run.most_spent)
    # A command's models may name variables of this machine, which a team's columns must not read.
    if options.named is not None and not await store.reading(has_accounts):
        named = {name: Connection.model_validate(each) for name, each in options.named.items()}
        opening = open_models(
            store, options, named=named, budget=budget, shared_limiter=shared_limiter
        )
    else:
        opening = run_setup(store, specs, options, budget=budget, shared_limiter=shared_limiter)
    async with opening as setup:
        policy = setup.api_policy
        if share and options.named is None and policy.secrets is os.environ:
            # A lone user's studio lends its own environment, which gives no right to a worker's.
            policy = replace(policy, secrets={})
        plan = replace(setup, api_policy=policy).plan(columns, run.selection)
        _check_unchanged(plan, on_worker=share is not None)
        rows = rows_of(evaluation, run.selection)
        yield ScoringEngine(store, run, plan, rows, setup, share.fence if share else None)


async def work_on(store: Store, run_id: int) -> None:
    """Finish one of the studio's runs. If this is cancelled, the next server takes the run up."""
    if (run := await store.reading(get_run, run_id)) is None:
        return
    with suppress(InputError, StoreError, asyncio.CancelledError):
        async with finishing(store, run, resumable=True):
            if run.status != "running":
                raise stop_asked()
            async with open_run(store, run) as engine:
                await engine.compute(engine.rows)


@asynccontextmanager
async def finishing(store: Store, run: AnyRun, *, resumable: bool = False) -> AsyncIterator[None]:
    """Record how the work in the block ends: finished, or stopped with its cause.

    A stop is not raised further, since the stored run tells of it. An interruption, a fault and
    a failure of the store are. If the run is `resumable`, an interruption or a failure of the
    store leaves it unended, for another process to take up.
    """
    try:
        yield
    except BaseException as error:
        is_store = isinstance(error, StoreError)
        if isinstance(error, RunStoppedError) and not is_store:
            await store.writing(end_run, run.id, error)
            return
        if is_store and not resumable:
            raise
        with suppress(StoreError), store.write() as connection:
            if isinstance(error, Exception) and not is_store:
                end_run(connection, run.id, _fault(error))
            elif resumable:
                release_run(connection, run.id)
            else:
                end_run(connection, run.id, interrupted())
        raise
    await store.writing(end_run, run.id)


def _fault(error: Exception) -> RunStoppedError:
    if isinstance(error, InputError):
        return RunStoppedError("bad_input", str(error))
    return RunStoppedError("fault", f"The run failed: {error!r}")


def _check_unchanged(plan: "Plan", *, on_worker: bool) -> None:
    for column in plan.outdated:
        name = column.name
        if "recorded" in column.spec:
            raise InputError(
                f"The code of '{name}' is not the same as where the run was started. Give the "
                "studio and each worker the same files, restart them, and start a new run."
            )
        if on_worker:
            raise InputError(
                f"'{name}' would be computed differently there. Give it the same Evalign release "
                "and the same model addresses (such as OPENAI_BASE_URL) as where the run was "
                "started."
            )
        raise RunStoppedError("changed", f"The model of '{name}' has changed. Start a new run.")
