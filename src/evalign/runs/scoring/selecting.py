"""Which cells a run computes."""

from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import Connection

from evalign.store.evaluations import Evaluation, StoredColumn
from evalign.store.failures import FailedRerun, count_failed_reruns
from evalign.store.results import Result, tally
from evalign.store.runs import Cells, Run, RunOptions, Selection, create_run
from evalign.store.schema.evaluations import results

_STATES: Mapping[Cells, frozenset[str]] = {
    "all": frozenset({"missing", "failed", "stale", "done"}),
    "unfinished": frozenset({"missing", "failed", "stale"}),
    "missing": frozenset({"missing"}),
    "failed": frozenset({"failed"}),
    "stale": frozenset({"stale"}),
    "kept": frozenset({"kept"}),
}


def select_cells(
    all_columns: Sequence[StoredColumn],
    column_ids: Iterable[int],
    cells: Cells,
    rows: Iterable[int] | None = None,
) -> Selection:
    """Select cells of some columns, and whatever is unfinished in the columns that they read."""
    chosen: dict[int, Cells] = dict.fromkeys(column_ids, cells)
    for column in [column for column in all_columns if column.id in chosen]:
        for source in column.lineage(all_columns):
            if source.is_computed:
                chosen.setdefault(source.id, "unfinished")
    return Selection(chosen, None if rows is None else sorted(set(rows)))


def is_wanted(
    cells: Cells,
    result: Result | None,
    failed_rerun: FailedRerun | None,
    *,
    run_id: int | None,
    since: int | None,
) -> bool:
    """What a run has already written is never wanted again, so any part of it can be repeated."""
    if result is None:
        return "missing" in _STATES[cells]
    if (failed_rerun or result).run_id == run_id:
        return False
    if cells == "kept":
        return failed_rerun is not None
    state = "stale" if result.stale else "failed" if result.status == "error" else "done"
    if state == "done" and since is not None and result.run_id >= since:
        return False
    return state in _STATES[cells]


def rows_of(evaluation: Evaluation, selection: Selection) -> Sequence[int]:
    return range(evaluation.row_count) if selection.rows is None else selection.rows


def count_wanted(connection: Connection, evaluation: Evaluation, selection: Selection) -> int:
    only_rows = [] if selection.rows is None else [results.c.row.in_(selection.rows)]
    rows, total = rows_of(evaluation, selection), 0
    for column_id, cells in selection.cells.items():
        counted = tally(connection, column_id, *only_rows)
        by_state = {
            "missing": len(rows) - counted.current - counted.stale,
            "failed": counted.errors.total(),
            "stale": counted.stale,
            "done": counted.scored + counted.not_applicable,
        }
        if cells == "kept":
            by_state["kept"] = count_failed_reruns(connection, column_id, rows)
        if cells == "all" and selection.since is not None:
            recent = tally(connection, column_id, results.c.run_id >= selection.since, *only_rows)
            by_state["done"] -= recent.scored + recent.not_applicable
        total += sum(by_state[state] for state in _STATES[cells])
    return total


def start_run(
    connection: Connection, evaluation: Evaluation, selection: Selection, options: RunOptions
) -> Run:
    total = count_wanted(connection, evaluation, selection)
    return create_run(connection, evaluation.id, selection, total, options)
