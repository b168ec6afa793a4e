"""Finding the evaluation that a `score` command left earlier, or making its new one."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection

from evalign.core.jsontext import digest
from evalign.evaluators.columns import Column
from evalign.evaluators.specs import ApiSpec
from evalign.runs.scoring.definitions import Plan, define_column, make_plan
from evalign.runs.scoring.importing import Rows, import_rows
from evalign.runs.scoring.selecting import start_run
from evalign.store.database import Store
from evalign.store.evaluations import (
    columns_of,
    evaluation_of_source,
    get_evaluation,
    has_source_like,
    set_source_key,
)
from evalign.store.projects import default_project
from evalign.store.runs import Run, Selection, latest_run


def prepare_run(
    store: Store,
    rows: Rows,
    bound: Sequence[Column],
    options: Mapping[str, Any],
    started: Callable[[Connection, Run], None] | None = None,
) -> tuple[Run, Plan]:
    """Start a run, unless the workers still have one on the same rows: then that is returned."""
    with store.write() as connection:
        project_id = default_project(connection)
    definitions = (project_id, sorted((column.name, column.fingerprint) for column in bound))
    evaluation_id = _earlier_evaluation(store, rows, definitions, bound, options["force"])
    if evaluation_id is None:
        evaluation_id = import_rows(store, project_id, rows.table.name, rows)
    with store.write() as connection:
        column_ids = [define_column(connection, evaluation_id, column) for column in bound]
        set_source_key(connection, evaluation_id, digest(rows.digest, definitions))
        evaluation = get_evaluation(connection, evaluation_id)
        assert evaluation is not None
        selection = Selection(dict.fromkeys(column_ids, "unfinished"))
        run = latest_run(connection, evaluation_id)
        if run is None or not run.is_queued:
            run = start_run(connection, evaluation, selection, options)
            if started:
                started(connection, run)
        return run, make_plan(columns_of(connection, evaluation_id), selection, bound)


def _earlier_evaluation(
    store: Store, rows: Rows, definitions: object, bound: Sequence[Column], force: bool
) -> int | None:
    with store.read() as connection:
        if not has_source_like(connection, rows.table.name, rows.count):
            return None
        evaluation = evaluation_of_source(connection, digest(rows.identify(), definitions))
        last = latest_run(connection, evaluation.id) if evaluation else None
    if evaluation is None or last is None:
        return None
    if last.status != "finished":
        return evaluation.id if last.options.get("force") or not force else None
    # An API is the app under test, and may have changed since.
    afresh = force or any(isinstance(column.spec, ApiSpec) for column in bound)
    return None if afresh else evaluation.id
