"""Computing a run's cells: in bounded memory, committed as they arrive, and safe to repeat."""

import asyncio
from collections.abc import Sequence

from evalign.core.errors import RunStoppedError
from evalign.evaluators.score import Score, as_input
from evalign.runs.samples import Samples
from evalign.runs.scoring.definitions import Plan, PlannedColumn
from evalign.runs.scoring.pages import RowWork, work_pages
from evalign.runs.scoring.recording import CellResult, Fence, Recorder
from evalign.runs.setup import RunSetup
from evalign.runs.supervisor import Progress, Supervisor
from evalign.store.database import Store
from evalign.store.results import tally
from evalign.store.runs import Run

Waiting = asyncio.Queue[tuple[RowWork, PlannedColumn] | None]


class Engine(Supervisor):
    """Computes the cells of one run: all of its rows, or on a worker some chunks of them."""

    def __init__(
        self,
        store: Store,
        run: Run,
        plan: Plan,
        rows: Sequence[int],
        setup: RunSetup,
        fence: Fence | None = None,
    ) -> None:
        super().__init__(run, setup.models, setup.cache.writer)
        self.plan, self.rows = plan, rows
        self.on_worker = fence is not None
        self.underway = 0
        """Cells that were read and are not computed yet."""
        self.unread = 0
        """Calls of `compute` that have rows left to read."""
        self._store = store
        self._recorder = Recorder(plan, run.id, self.writer, fence)
        self._samples = Samples(store)
        self._resumed = False

    async def compute(self, rows: Sequence[int], progress: Progress | None = None) -> None:
        """Compute the wanted cells of some rows. Whatever ends it, finished cells are committed."""
        await self.supervise(self._work_through(rows), progress)

    async def _work_through(self, rows: Sequence[int]) -> None:
        # More cells than calls are under way, so that the next request is always ready to go.
        width = min(2 * self.models.concurrency, len(rows) * len(self.plan.columns))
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
            for column in self.plan.columns:
                column.bound.resume((await self._store.reading(tally, column.stored.id)).scored)
        async for page in work_pages(self._store, self.plan, rows, self.run.id):
            for row in page:
                if self.stopped:
                    return
                await self.writer.room()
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
        if self.stopped:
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
