"""`score` and `estimate`."""

import logging
from collections.abc import Callable, Hashable, Iterable
from typing import Unpack

from sqlalchemy import Connection

from evalign.analysis.summaries import stored_copies, summarize_column
from evalign.api.score_result import ScoreEstimate, ScoreResult
from evalign.core.errors import InputError, found
from evalign.core.sync import sync_twin
from evalign.runs.scoring.definitions import Plan
from evalign.runs.scoring.estimates import estimate_table
from evalign.runs.scoring.job import Evaluator, ScoreJob, ScoreOptions, open_job
from evalign.runs.supervisor import Progress
from evalign.store.entries import read_entries
from evalign.store.evaluations import columns_of, get_evaluation
from evalign.store.results import earlier_origins
from evalign.store.runs import get_run, latest_run
from evalign.tables.cell_values import read_keys

_log = logging.getLogger("evalign")


async def score(
    data: object,
    evaluators: Evaluator | Iterable[Evaluator] = (),
    *,
    progress: Progress | None = None,
    **options: Unpack[ScoreOptions],
) -> ScoreResult:
    """Score a file, a DataFrame or a list of dicts.

    An evaluator is a name, a `Judge`, or a mapping as in a config file. Bad input raises
    `InputError` before any call. A run that cannot go on returns what is done, with the cause in
    `stopped`; scoring again with `reuse=True` continues it. Without `reuse`, API columns call the
    app again for every row. `progress` is called with the cells done and to do.
    """
    async with open_job(data, evaluators, options) as job:
        for note in job.notes:
            _log.warning(note)
        result = await run_job(job, progress)
    if result.stopped:
        again = "again with reuse=True" if job.calls_an_api else "again"
        _log.warning("Scoring stopped early: %s To continue, score %s.", result.stopped, again)
    return result


async def estimate(
    data: object, evaluators: Evaluator | Iterable[Evaluator] = (), **options: Unpack[ScoreOptions]
) -> ScoreEstimate:
    """Show the prompts that `score` would send and what it would cost, making no call."""
    async with open_job(data, evaluators, options, dry_run=True) as job:
        found = await estimate_table(job.rows, job.columns)
        return ScoreEstimate(job.rows.table.name, found, [*job.notes, *job.models.notes])


score_sync = sync_twin(score)
estimate_sync = sync_twin(estimate)


async def run_job(
    job: ScoreJob, progress: Progress | None, say: Callable[[str], None] = _log.warning
) -> ScoreResult:
    """Run a job and summarize it. `say` is told what the run is waiting for."""
    run, plan = await job.run(progress, say)
    return await job.store.reading(_result, job, run.id, plan)


def _result(connection: Connection, job: ScoreJob, run_id: int, plan: Plan) -> ScoreResult:
    run = get_run(connection, run_id)
    if run is None:
        raise InputError("The evaluation was deleted while it was being scored. Score again.")
    stored = {column.name: column for column in columns_of(connection, plan.evaluation_id)}
    evaluation = found(get_evaluation(connection, plan.evaluation_id), "evaluation")
    row_count = min(job.rows.count, evaluation.row_count)  # Rows may have been forgotten.

    def labels(name: str | None) -> list[Hashable] | None:
        if not name:
            return None
        cells = read_entries(connection, stored[name].id, range(row_count))
        return [*read_keys([cells.get(row) for row in range(row_count)])]

    groups, by = labels(job.group), labels(job.by)
    notes = [*job.notes, *job.models.notes, *run.notes]
    if groups is None:
        used = [stored[name] for name in job.rows.table.columns]
        used += [column.stored for column in plan.columns]
        copies = stored_copies(connection, used, row_count)
        groups = copies.cases
        notes += [copies.note] if copies.note else []
    summaries = [
        summarize_column(connection, c.stored, row_count, model=c.bound.model, groups=groups, by=by)
        for c in plan.columns
    ]
    given = {column.name: column.given_name for column in job.columns}
    kept = run.failures.kept if run.failures else 0
    has_reused = run.total - kept < row_count * len(plan.columns)
    origins = {
        given[c.stored.name]: earlier_origins(connection, c.stored.id, run.id)
        for c in (plan.columns if has_reused else ())
    }
    return ScoreResult(
        name=job.rows.table.name,
        row_count=row_count,
        evaluators={given[column.name]: column for column in summaries if column.scale},
        generated={given[column.name]: column for column in summaries if not column.scale},
        notes=[*dict.fromkeys(notes)],
        by=job.by,
        _run=run,
        _as_of=(latest_run(connection, run.evaluation_id) or run).id,
        _origins=origins,
        _columns=[stored[n] for n in (*job.rows.table.columns, *(s.name for s in summaries))],
        _store_url=job.store.url,
    )
