"""Writing a run's results as they arrive."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from sqlalchemy import Connection

from evalign.evaluators.score import Score
from evalign.runs.scoring.definitions import Plan, PlannedColumn
from evalign.store.entries import rows_edited_since
from evalign.store.evaluations import StoredColumn, columns_of, dependents, held_revision
from evalign.store.failures import save_failed_reruns
from evalign.store.results import mark_stale, save_results
from evalign.store.runs import add_progress
from evalign.store.writer import GroupWriter

Fence = Callable[[Connection], bool]
"""Whether results may still be written: not once others have taken over their rows."""


class CellResult(NamedTuple):
    column: PlannedColumn
    row: int
    revision: int
    outcome: Score


class Recorder:
    def __init__(self, plan: Plan, run_id: int, writer: GroupWriter, fence: Fence | None) -> None:
        self._plan = plan
        self._run_id = run_id
        self._writer = writer
        self._fence = fence

    def record(self, arrival: CellResult) -> None:
        self._writer.queue(self._write_results, arrival)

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
