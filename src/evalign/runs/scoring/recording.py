"""Writing a run's results, progress and spending."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from time import monotonic
from typing import NamedTuple

from sqlalchemy import Connection

from evalign.core.errors import RunStoppedError
from evalign.evaluators.score import Score
from evalign.providers.models import Models
from evalign.providers.usage import known_total
from evalign.runs.scoring.definitions import Plan, PlannedColumn
from evalign.runs.scoring.stops import deleted, stop_asked
from evalign.store.entries import rows_edited_since
from evalign.store.evaluations import StoredColumn, columns_of, dependents, held_revision
from evalign.store.failures import save_failed_reruns
from evalign.store.results import mark_stale, save_results
from evalign.store.runs import USAGE_FIELDS, add_progress, save_waiting
from evalign.store.writer import GroupWriter

Fence = Callable[[Connection], bool]
"""Whether results may still be written: not once others have taken over their rows."""

_SILENT_SECONDS = 15


class CellResult(NamedTuple):
    column: PlannedColumn
    row: int
    revision: int
    outcome: Score


def total_usage(parts: Sequence[Mapping[str, float | None]]) -> dict[str, float | None]:
    return {name: known_total([part[name] for part in parts]) for name in USAGE_FIELDS}


class Recorder:
    def __init__(
        self, plan: Plan, run_id: int, writer: GroupWriter, models: Models, fence: Fence | None
    ) -> None:
        self.stop_request: RunStoppedError | None = None
        """Set once the store says that the run should not go on."""
        self._plan = plan
        self._run_id = run_id
        self._writer = writer
        self._models = models
        self._fence = fence
        self._reported = models.usage.to_dict()
        self._arrived_at = monotonic()
        self._stored_waiting: str | None = None

    def record(self, arrival: CellResult) -> None:
        self._arrived_at = monotonic()
        self._writer.queue(self._write_results, arrival)

    def report(self) -> None:
        """Store what was spent since the last report. It doubles as the run's heartbeat."""
        before, now = self._reported, self._models.usage.to_dict()
        self._reported = now
        spent = {n: None if now[n] is None else now[n] - (before[n] or 0) for n in USAGE_FIELDS}
        self._writer.queue(self._write_spending, spent)
        if (waiting := self._waiting_for()) != self._stored_waiting:
            self._stored_waiting = waiting
            self._writer.queue(self._write_waiting, waiting)

    def _waiting_for(self) -> str | None:
        silent = monotonic() - self._arrived_at
        general = f"No cell has finished for {silent:.0f} s." if silent > _SILENT_SECONDS else None
        return self._models.waiting() or general

    def _write_waiting(self, connection: Connection, sentences: list[str | None]) -> None:
        held_revision(connection, self._plan.evaluation_id)
        save_waiting(connection, self._run_id, sentences[-1])

    def _write_spending(
        self, connection: Connection, reports: list[dict[str, float | None]]
    ) -> None:
        held_revision(connection, self._plan.evaluation_id)
        status = add_progress(connection, self._run_id, total_usage(reports))
        if status is None:
            self.stop_request = deleted()
        elif status != "running":
            self.stop_request = stop_asked()

    def _write_results(self, connection: Connection, arrivals: list[CellResult]) -> None:
        revision = held_revision(connection, self._plan.evaluation_id)
        if revision is None or (self._fence and not self._fence(connection)):
            return
        add_progress(connection, self._run_id, {"done": len(arrivals)})
        by_column: dict[PlannedColumn, list[CellResult]] = defaultdict(list)
        for arrival in arrivals:
            by_column[arrival.column].append(arrival)
        current = columns_of(connection, self._plan.evaluation_id)
        for column in self._plan.columns:
            cells = by_column.get(column)
            if not cells or all(c.id != column.stored.id for c in current):
                continue
            outcomes = {cell.row: cell.outcome for cell in cells}
            kept = save_failed_reruns(connection, self._run_id, column.stored.id, outcomes)
            if cells := [cell for cell in cells if cell.row not in kept]:
                rows = [cell.row for cell in cells]
                seen = min(cell.revision for cell in cells)
                stale = _overtaken(connection, current, column, rows, seen, revision)
                save_results(
                    connection,
                    self._run_id,
                    [(column.stored.id, c.row, c.row in stale, c.outcome) for c in cells],
                )
                if readers := dependents(current, [column.stored.name]):
                    mark_stale(connection, [reader.id for reader in readers], rows)


def _overtaken(
    connection: Connection,
    current: list[StoredColumn],
    column: PlannedColumn,
    rows: list[int],
    seen: int,
    revision: int,
) -> set[int]:
    """The rows whose inputs or definitions were edited while they were being computed."""
    fingerprints = {stored.id: stored.fingerprint for stored in current}
    if any(fingerprints.get(used.id, "") != used.fingerprint for used in column.lineage):
        return set(rows)
    if seen == revision:
        return set()
    return rows_edited_since(connection, [used.id for used in column.lineage], rows, seen)
