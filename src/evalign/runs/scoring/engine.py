"""Computing a run's cells: in bounded memory, committed as they arrive, and safe to repeat."""

import asyncio
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from time import monotonic

from evalign.core.errors import RunStoppedError
from evalign.evaluators.score import Score, as_input
from evalign.providers.models import Models
from evalign.runs.samples import Samples
from evalign.runs.scoring.definitions import Plan, PlannedColumn
from evalign.runs.scoring.pages import RowWork, work_pages
from evalign.runs.scoring.recording import CellResult, Fence, Recorder
from evalign.runs.scoring.stops import interrupted, is_urgent
from evalign.store.database import Store, StoreError
from evalign.store.results import tally
from evalign.store.runs import end_run
from evalign.store.writer import GroupWriter

Progress = Callable[[int], None]
"""Is told now and then how many cells are done."""

Waiting = asyncio.Queue[tuple[RowWork, PlannedColumn] | None]

_TICK_SECONDS = 0.25
_GRACE_SECONDS = 3.0


class Engine:
    """Works on one run. The CLI and the studio give it all rows; a worker, some chunks."""

    def __init__(
        self,
        store: Store,
        run_id: int,
        plan: Plan,
        models: Models,
        writer: GroupWriter,
        fence: Fence | None = None,
    ) -> None:
        self._store = store
        self._run_id = run_id
        self._plan = plan
        self._models = models
        self._writer = writer
        self._recorder = Recorder(plan, run_id, writer, models, fence)
        # A worker learns the true cause of a stop from the queue, and then cancels its chunks.
        self._is_on_worker = fence is not None
        self._give_up_at = math.inf
        self._samples = Samples(store)
        self.done = 0
        self.underway = 0
        """Cells that were read and are not computed yet."""
        self.unread = 0
        """Calls of `compute` that have rows left to read."""
        self._resumed = False
        self._stopped: RunStoppedError | None = None

    async def run(self, rows: Sequence[int], progress: Progress | None = None) -> None:
        """Compute all of a run's rows, and record how it ended."""
        try:
            await self.compute(rows, progress)
        except StoreError:
            raise
        except RunStoppedError as stop:
            await self._store.writing(end_run, self._run_id, stop.kind, str(stop))
        except BaseException as error:
            fault = RunStoppedError("fault", f"The run failed: {error!r}")
            cause = fault if isinstance(error, Exception) else interrupted()
            with suppress(StoreError), self._store.write() as connection:
                end_run(connection, self._run_id, cause.kind, str(cause))
            raise
        else:
            await self._store.writing(end_run, self._run_id)

    async def compute(self, rows: Sequence[int], progress: Progress | None = None) -> None:
        """Compute the wanted cells of some rows. Whatever ends it, finished cells are committed."""
        working = asyncio.create_task(self._work_through(rows))
        try:
            if progress:
                progress(self.done)
            while not working.done() and monotonic() < self._give_up_at:
                await asyncio.wait([working], timeout=_TICK_SECONDS)
                self._recorder.report()
                if progress:
                    progress(self.done)
                if self._recorder.stop_request and not working.done():
                    self.stop(self._recorder.stop_request)
            if working.done():
                working.result()
        except asyncio.CancelledError:
            self.stop(interrupted())
            # Calls in flight are paid for already, so give them a moment to arrive.
            await asyncio.wait([working], timeout=_GRACE_SECONDS)
            raise
        finally:
            working.cancel()
            await asyncio.gather(working, return_exceptions=True)
            self._recorder.report()
            await self._writer.flush()
        if self._stopped:
            raise self._stopped

    def stop(self, cause: RunStoppedError) -> None:
        if is_urgent(cause) and not self._is_on_worker:
            self._give_up_at = min(self._give_up_at, monotonic() + _GRACE_SECONDS)
        if self._stopped is None:
            self._stopped = cause
            self._models.stop(cause)

    async def _work_through(self, rows: Sequence[int]) -> None:
        # More cells than calls are under way, so that the next request is always ready to go.
        width = min(2 * self._models.concurrency, len(rows) * len(self._plan.columns))
        waiting: Waiting = asyncio.Queue(2 * width)
        async with asyncio.TaskGroup() as workers:
            for _ in range(width):
                workers.create_task(self._work(waiting))
            self.unread += 1
            try:
                await self._feed(waiting, rows)
            except RunStoppedError as cause:
                self.stop(cause)
            finally:
                self.unread -= 1
            for _ in range(width):
                await waiting.put(None)

    async def _feed(self, waiting: Waiting, rows: Sequence[int]) -> None:
        if not self._resumed:
            self._resumed = True
            for column in self._plan.columns:
                column.bound.resume((await self._store.reading(tally, column.stored.id)).scored)
        async for page in work_pages(self._store, self._plan, rows, self._run_id):
            for row in page:
                if self._stopped:
                    return
                await self._writer.room()
                for column in row.wanted:
                    if column.is_read:
                        row.underway[column.stored.name] = asyncio.Event()
                    self.underway += 1
                    await waiting.put((row, column))

    async def _work(self, waiting: Waiting) -> None:
        while cell := await waiting.get():
            row, column = cell
            try:
                await self._compute_cell(row, column)
            except RunStoppedError as cause:
                self.stop(cause)
            finally:
                self.underway -= 1
                if column.is_read:
                    row.underway[column.stored.name].set()

    async def _compute_cell(self, row: RowWork, column: PlannedColumn) -> None:
        # Cells are handed out in dependency order, so what this one waits for has been started.
        for name in column.bound.upstream:
            if name in row.underway:
                await row.underway[name].wait()
        if self._stopped:
            return
        if lacking := [name for name in column.bound.upstream if name not in row.values]:
            reason = f"It needs the column '{lacking[0]}', for which this run has no value."
            outcome = Score(status="error", error="upstream", reason=reason)
        else:
            sample = await self._samples.number(column, row.number, row.values)
            outcome = await column.bound.compute(row.values, sample)
        if column.is_read and outcome.status != "error":
            row.values[column.stored.name] = as_input(outcome.status, outcome.content)
        self._recorder.record(CellResult(column, row.number, row.revision, outcome))
        self.done += 1
