"""Finding the evaluation that a `score` command left earlier, or making its new one."""

from collections.abc import Callable, Sequence

from sqlalchemy import Connection

from evalign.columns.column import Column
from evalign.core.jsontext import digest
from evalign.runs.scoring.definitions import Plan, define_column, make_plan
from evalign.runs.scoring.importing import Rows, import_rows
from evalign.runs.scoring.reusing import api_columns, copy_replies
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
from evalign.store.runs import Run, RunOptions, Selection, latest_run, latest_run_with_column

_RULES_VERSION = 2
"""Raise it when cells that an earlier release stored may be wrong. Cached replies still answer."""


def prepare_run(
    store: Store,
    rows: Rows,
    bound: Sequence[Column],
    options: RunOptions,
    started: Callable[[Connection, Run], None] | None = None,
    *,
    reuse: bool = False,
) -> tuple[Run, Plan]:
    """Start a run, unless the workers still have one on the same rows: then that is returned.

    API columns are called again, unless `reuse` asks for the replies of their latest run.
    """
    apis = [(column.name, column.fingerprint) for column in api_columns(bound)]
    latest = None
    with store.write() as connection:
        project_id = default_project(connection)
        if apis and reuse:
            latest = latest_run_with_column(connection, project_id, rows.table.name, apis)
    fingerprints = sorted((column.name, column.fingerprint) for column in bound)
    definitions = (project_id, _RULES_VERSION, fingerprints)
    evaluation_id = None
    if latest or not apis:
        force = options.force and not reuse
        evaluation_id = _earlier_evaluation(store, rows, definitions, force=force)
    if latest and latest.evaluation_id != evaluation_id:
        evaluation_id = None  # A run with other evaluators or rows has newer replies.
    if evaluation_id is None:
        evaluation_id = import_rows(store, project_id, rows.table.name, rows)
    with store.write() as connection:
        column_ids = [define_column(connection, evaluation_id, column) for column in bound]
        set_source_key(connection, evaluation_id, digest(rows.digest, definitions))
        evaluation = get_evaluation(connection, evaluation_id)
        assert evaluation is not None
        selection = Selection(dict.fromkeys(column_ids, "unfinished"))
        plan = make_plan(columns_of(connection, evaluation_id), selection, bound)
        if latest and latest.evaluation_id != evaluation_id:
            copy_replies(connection, latest.evaluation_id, plan, rows.count)
        run = latest_run(connection, evaluation_id)
        if run is None or not run.is_queued:
            run = start_run(connection, evaluation, selection, options)
            if started:
                started(connection, run)
        return run, plan


def _earlier_evaluation(
    store: Store, rows: Rows, definitions: object, *, force: bool
) -> int | None:
    with store.read() as connection:
        if not has_source_like(connection, rows.table.name, rows.count):
            return None
        evaluation = evaluation_of_source(connection, digest(rows.identify(), definitions))
        last = latest_run(connection, evaluation.id) if evaluation else None
    if evaluation is None or last is None:
        return None
    continues_forced_run = last.status != "finished" and last.options.force
    return evaluation.id if continues_forced_run or not force else None
