"""One worker's work on one run. Its chunks share one engine, so their calls overlap."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from time import monotonic
from typing import NamedTuple
from uuid import uuid4

from evalign.core.errors import InputError, RunStoppedError
from evalign.core.text import shorten
from evalign.providers.models import Models
from evalign.runs.queue.allowances import Allowance
from evalign.runs.queue.appetite import FIRST_ROWS, Appetite
from evalign.runs.queue.exchange import Report, exchange
from evalign.runs.queue.gates import SharedGate
from evalign.runs.scoring.engine import Engine
from evalign.runs.scoring.stops import deleted, is_urgent
from evalign.runs.service import WorkerShare, open_run
from evalign.store.database import Store, StoreError
from evalign.store.evaluations import get_evaluation
from evalign.store.queue import hold_share, save_share_usage
from evalign.store.queue_jobs import Chunk
from evalign.store.runs import Run

log = logging.getLogger("evalign.worker")

_LOOK_SECONDS = 0.02
_EXCHANGE_SECONDS = 0.25
_GRACE_SECONDS = 20.0
_LEAVING = RunStoppedError("leaving", "This worker leaves the run to the others.")


@dataclass(kw_only=True)
class Workplace:
    """What all shifts of a worker have in common."""

    store: Store
    name: str
    concurrency: int | None
    slots: asyncio.Semaphore
    workers_alive: int = 1


class _Equipment(NamedTuple):
    engine: Engine
    models: Models
    appetite: Appetite
    rows: Sequence[int]


class Shift:
    def __init__(self, place: Workplace, worker_id: int, run: Run) -> None:
        self._place, self._worker_id, self._run = place, worker_id, run
        self._share_id = uuid4().hex
        cap = run.options.max_cost
        self._money = None if cap is None else Allowance(cap)
        self._run_concurrency = run.options.concurrency
        self._gate = SharedGate(place.slots, self._run_concurrency)
        self._equipment: _Equipment | None = None
        self._chunks: dict[int, asyncio.Task[None]] = {}
        self._stop: RunStoppedError | None = None
        self._stopped_at = self._exchanged_at = 0.0
        self._queue_was_empty = False
        self._fault: str | None = None
        self._closing = AsyncExitStack()
        self._equipping = asyncio.Lock()

    def leave(self, *, urgent: bool = False) -> None:
        """Keep the answers that are on their way, and hand the rest back."""
        self._halt(_LEAVING)
        if urgent:
            self._cancel_chunks()

    async def work(self) -> None:
        async with self._closing:
            try:
                while await self._exchange():
                    await self._wait_for_news()
            finally:
                self.leave()
                await self._let_chunks_end()

    async def _wait_for_news(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            if self._equipment and (cause := self._equipment.models.stopped) and not self._stop:
                self._halt(cause)
                return
            if self._stop and monotonic() - self._stopped_at > _GRACE_SECONDS:
                self._cancel_chunks()
            if (
                monotonic() - self._exchanged_at > _EXCHANGE_SECONDS
                or (self._chunks and all(task.done() for task in self._chunks.values()))
                or (self._rows_wanted() and not self._queue_was_empty)
                or (self._money and self._money.is_short)
                or self._gate.has_news
            ):
                return

    async def _exchange(self) -> bool:
        """Return whether the shift goes on."""
        self._gate.workers = self._place.workers_alive
        report = self._report()
        reply = await self._place.store.writing(exchange, report)
        self._exchanged_at = monotonic()
        if reply and reply.concluded:
            log.info("Run %d %s", self._run.id, f"stopped: {reply.stop}" if reply.stop else "done.")
        if reply is None or reply.concluded or report.is_last:
            return False
        if reply.stop:
            self._halt(reply.stop)
            if is_urgent(reply.stop):
                self._cancel_chunks()
        if self._money and report.money:
            self._money.allow(report.money, reply.money)
        self._gate.hear(report.uses, reply.companies)
        if report.rows_wanted:
            self._queue_was_empty = not reply.chunks
        for chunk in reply.chunks:
            self._chunks[chunk.job_id] = asyncio.create_task(self._compute(chunk))
        return True

    def _report(self) -> Report:
        finished, returned = [], []
        for job_id, task in [each for each in self._chunks.items() if each[1].done()]:
            del self._chunks[job_id]
            error = _LEAVING if task.cancelled() else task.exception()
            if error is None:
                finished.append(job_id)
            elif isinstance(error, RunStoppedError):
                returned.append(job_id)
                self._halt(error)
            else:
                self._crashed(error)
        # Trouble with the database is this worker's own, and no reason to end the run.
        stays_open = self._stop is _LEAVING or isinstance(self._stop, StoreError)
        return Report(
            run_id=self._run.id,
            worker_id=self._worker_id,
            share_id=self._share_id,
            working=set(self._chunks),
            finished=finished,
            returned=returned,
            rows_wanted=self._rows_wanted(),
            money=self._money.claim() if self._money else None,
            uses=self._gate.uses(has_work=bool(self._chunks)),
            stop=None if stays_open else self._stop,
            fault=self._fault,
            is_last=self._stop is not None and not self._chunks,
        )

    def _rows_wanted(self) -> int:
        if self._stop:
            return 0
        if self._equipment is None:
            return 0 if self._chunks else FIRST_ROWS
        return self._equipment.appetite.rows_wanted(self._gate.in_flight)

    async def _compute(self, chunk: Chunk) -> None:
        async with self._equipping:
            if self._equipment is None and self._stop is None:
                self._equipment = await self._equip()
        if self._stop:
            raise self._stop
        assert self._equipment
        rows = self._equipment.rows[chunk.places.start : chunk.places.stop]
        await self._equipment.engine.compute(rows)

    async def _equip(self) -> _Equipment:
        place, run = self._place, self._run
        evaluation = await place.store.reading(get_evaluation, run.evaluation_id)
        if evaluation is None:
            raise deleted()
        fence = partial(hold_share, share_id=self._share_id)
        share = WorkerShare(
            budget=self._money, gate=self._gate, concurrency=place.concurrency, fence=fence
        )
        try:
            engine = await self._closing.enter_async_context(open_run(place.store, run, share))
        except InputError as error:
            message = f"The worker on {place.name} cannot do this run: {error}"
            raise RunStoppedError("worker", message) from None
        models = engine.models
        engine.writer.with_every_commit(
            lambda connection: save_share_usage(
                connection, self._share_id, models.usage.to_dict(), [*models.notes]
            )
        )
        log.info("Working on run %d, of '%s'.", run.id, shorten(evaluation.name))
        return _Equipment(engine, models, Appetite(engine, engine.plan), engine.rows)

    def _crashed(self, error: BaseException) -> None:
        """The engine may be in any state now, so a fresh shift takes over."""
        log.error("A chunk of run %d crashed.", self._run.id, exc_info=error)
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        self._fault = shorten(f"{type(error).__name__}: {error}", 300)
        self.leave()

    def _halt(self, cause: RunStoppedError) -> None:
        if self._stop is None:
            self._stop, self._stopped_at = cause, monotonic()
            if self._equipment:
                self._equipment.engine.stop(cause)
            if self._money:
                self._money.close()
            self._gate.close()

    def _cancel_chunks(self) -> None:
        """The engine still waits a few seconds for the answers on their way."""
        for task in self._chunks.values():
            if not task.cancelling():
                task.cancel()

    async def _let_chunks_end(self) -> None:
        if self._chunks:
            await asyncio.wait(self._chunks.values(), timeout=_GRACE_SECONDS)
            self._cancel_chunks()
            await asyncio.gather(*self._chunks.values(), return_exceptions=True)
