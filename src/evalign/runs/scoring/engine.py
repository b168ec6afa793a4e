"""Computing a run's cells: in bounded memory, committed as they arrive, and safe to repeat."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from evalign.columns.column import Column
from evalign.core.errors import RunStoppedError
from evalign.evaluators.score import Score, as_input
from evalign.runs.scoring.plan import Plan, RowWork, work_pages
from evalign.runs.scoring.samples import Samples
from evalign.runs.setup import RunSetup
from evalign.runs.supervisor import Progress, Supervisor
from evalign.store.database import Store
from evalign.store.entries import rows_edited_since
from evalign.store.evaluations import (
    StoredColumn,
    columns_of,
    dependents,
    held_revision,
    update_column,
)
from evalign.store.results import mark_stale, save_failed_reruns, save_results, tally
from evalign.store.runs import Run, add_progress
from evalign.store.writer import GroupWriter

Fence = Callable[[Connection], bool]
"""Tells whether a worker may still write results, or others have taken over its rows."""
Waiting = asyncio.Queue[tuple[RowWork, Column] | None]


class CellResult(NamedTuple):
    column: Column
    row: int
    revision: int
    outcome: Score


class Recorder:
    """Writes the results of a run in batches, and marks what they make stale."""

    def __init__(self, plan: Plan, run_id: int, writer: GroupWriter, fence: Fence | None) -> None:
        self._plan = plan
        self._run_id = run_id
        self._writer = writer
        self._fence = fence

    def record(self, result: CellResult) -> None:
        self._writer.queue(self._write_results, result)

    def _write_results(self, connection: Connection, finished: list[CellResult]) -> None:
        revision = held_revision(connection, self._plan.evaluation_id)
        if revision is None or (self._fence and not self._fence(connection)):
            return
        add_progress(connection, self._run_id, {"done": len(finished)})
        by_column: dict[Column, list[CellResult]] = defaultdict(list)
        for result in finished:
            by_column[result.column].append(result)
        current = columns_of(connection, self._plan.evaluation_id)
        for column, stored in self._plan.stored.items():
            cells = by_column.get(column)
            now = next((c for c in current if c.id == stored.id), None)
            if not cells or now is None:
                continue
            if column.scale and column.scale.kind == "any":
                cells = _of_one_kind(connection, now, cells)
            outcomes = {cell.row: cell.outcome for cell in cells}
            kept = save_failed_reruns(connection, self._run_id, stored.id, outcomes)
            if cells := [cell for cell in cells if cell.row not in kept]:
                rows = [cell.row for cell in cells]
                seen = min(cell.revision for cell in cells)
                stale = _edited_meanwhile(
                    connection, current, self._plan.lineage[column], rows, seen, revision
                )
                save_results(
                    connection,
                    self._run_id,
                    [(stored.id, c.row, c.row in stale, c.outcome) for c in cells],
                )
                if readers := dependents(current, [column.name]):
                    mark_stale(connection, [reader.id for reader in readers], rows)


def _of_one_kind(
    connection: Connection, stored: StoredColumn, cells: list[CellResult]
) -> list[CellResult]:
    """For a function that declares no kind of value, the first value that is stored decides it.

    Workers cannot disagree, because each holds the lock on the run's progress by now.
    """
    from evalign.evaluators.python import of_other_kind

    scores = {c.row: c.outcome for c in cells if c.outcome.status == "scored"}
    kinds = {row: score.scale.kind for row, score in scores.items() if score.scale}
    if not kinds or stored.fingerprint != cells[0].column.fingerprint:
        return cells
    recorded = stored.spec["recorded"]
    if not (kind := recorded.get("kind")):
        kind = kinds[min(kinds)]
        spec = {**stored.spec, "recorded": {**recorded, "kind": kind}}
        update_column(connection, stored.id, spec=spec)
    return [
        cell._replace(outcome=of_other_kind(kinds[cell.row], kind))
        if kinds.get(cell.row, kind) != kind
        else cell
        for cell in cells
    ]


def _edited_meanwhile(
    connection: Connection,
    current: list[StoredColumn],
    lineage: list[StoredColumn],
    rows: list[int],
    seen: int,
    revision: int,
) -> set[int]:
    """The rows whose inputs or definitions were edited while they were being computed."""
    fingerprints = {stored.id: stored.fingerprint for stored in current}
    if any(fingerprints.get(used.id, "") != used.fingerprint for used in lineage):
        return set(rows)
    if seen == revision:
        return set()
    return rows_edited_since(connection, [used.id for used in lineage], rows, seen)


class ScoringEngine(Supervisor):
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
        self._samples = Samples(store, plan)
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
            for column, stored in self.plan.stored.items():
                column.resume((await self._store.reading(tally, stored.id)).scored)
        async for page in work_pages(self._store, self.plan, rows, self.run.id):
            for row in page:
                if self.stopped:
                    return
                await self.writer.room()
                for column in row.wanted:
                    if column.name in self.plan.sources:
                        row.underway[column.name] = asyncio.Event()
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
                if column.name in self.plan.sources:
                    row.underway[column.name].set()

    async def _compute_cell(self, row: RowWork, column: Column) -> None:
        # Cells are handed out in dependency order, so what this one waits for has been started.
        for name in column.upstream:
            if name in row.underway:
                await row.underway[name].wait()
        if self.stopped:
            return
        if lacking := [name for name in column.upstream if name not in row.values]:
            reason = f"It needs the column '{lacking[0]}', for which this run has no value."
            outcome = Score(status="error", error="upstream", reason=reason)
        else:
            sample = await self._samples.number(column, row.number, row.values)
            outcome = await column.compute(row.values, sample)
        if column.name in self.plan.sources and outcome.status != "error":
            row.values[column.name] = as_input(outcome.status, outcome.content)
        self._recorder.record(CellResult(column, row.number, row.revision, outcome))
        self.done += 1
