"""How a run enters the queue, and how it leaves it."""

from collections.abc import Iterator
from uuid import uuid4

from sqlalchemy import Connection

from evalign.core.errors import RunStoppedError
from evalign.runs.scoring.plan import rows_of
from evalign.runs.supervisor import stop_asked, total_usage
from evalign.store.evaluations import get_evaluation
from evalign.store.queue import (
    Share,
    add_queued_run,
    cells_written_by,
    hold_queued_run,
    remove_queued_run,
    save_share,
    save_share_usage,
    shares_around,
    stop_queued_run,
    usage_of_shares,
)
from evalign.store.queue_jobs import (
    defer_jobs,
    delete_jobs,
    is_installed,
    live_workers,
    runs_with_jobs,
)
from evalign.store.runs import Run, add_progress, end_run, get_run

_FEWEST_ROWS, _USUAL_ROWS = 4, 128
_MOST_FULL_CHUNKS = 1000
"""Jobs are deleted one at a time, so a run with many more would be slow to stop."""
_CHUNKS_AHEAD = 64


def split_rows(count: int) -> Iterator[range]:
    """Chunks shrink towards the end, so that workers finish together."""
    start, most = 0, max(_USUAL_ROWS, count // _MOST_FULL_CHUNKS)
    while start < count:
        size = max(_FEWEST_ROWS, min(most, (count - start) // _CHUNKS_AHEAD))
        yield range(start, min(start + size, count))
        start += size


def hand_over(connection: Connection, run: Run) -> None:
    """Give a run to the workers. Call this in the transaction that starts the run."""
    evaluation = get_evaluation(connection, run.evaluation_id)
    assert evaluation is not None
    add_queued_run(connection, run.id)
    # A run that is taken up again brings what it has spent.
    spent = run.most_spent
    earlier = Share(uuid4().hex, run.id, None, spent, spent, {})
    save_share(connection, earlier)
    save_share_usage(connection, earlier.id, run.usage, [])
    if run.total:
        defer_jobs(connection, run.id, split_rows(len(rows_of(evaluation, run.selection))))
    else:
        end_queued_run(connection, run.id, None)


def offer_run(connection: Connection, run: Run) -> bool:
    """Hand over a run that has been started, if a worker is alive."""
    if wanted := is_installed(connection) and live_workers(connection) > 0:
        hand_over(connection, run)
    return wanted


def take_back(connection: Connection, run_id: int) -> bool:
    """Take a run out of the queue if no worker is alive. It stays `running`, for the caller."""
    queued = hold_queued_run(connection, run_id)
    if queued is None or queued.status != "running" or live_workers(connection):
        return False
    _leave_queue(connection, run_id)
    add_progress(connection, run_id, {})
    return True


def stop_run(connection: Connection, run_id: int, cause: RunStoppedError | None = None) -> None:
    """Have the workers stop a run. Where none is alive to do it, end it here."""
    if queued := hold_queued_run(connection, run_id):
        cause = queued.stop or cause or stop_asked()
        stop_queued_run(connection, run_id, cause)
        if not live_workers(connection):
            end_queued_run(connection, run_id, cause)


def end_queued_run(connection: Connection, run_id: int, stop: RunStoppedError | None) -> None:
    """End a run that the caller has locked with `hold_queued_run`."""
    _leave_queue(connection, run_id)
    end_run(connection, run_id, stop)


def delete_jobs_of_deleted_runs(connection: Connection) -> None:
    for run_id in runs_with_jobs(connection):
        if get_run(connection, run_id) is None:
            delete_jobs(connection, run_id)


def _leave_queue(connection: Connection, run_id: int) -> None:
    run = get_run(connection, run_id)
    assert run is not None
    # The running totals count a commit twice if its reply was lost, so all is counted anew.
    usages, notes = usage_of_shares(connection, run_id)
    usage, done = total_usage(usages), cells_written_by(connection, run)
    held = sum(share.held for share in shares_around(connection, run_id) if share.run_id == run_id)
    maybe_billed = max(0.0, held - (usage["cost"] or 0.0))
    remove_queued_run(
        connection, run_id, notes=notes, maybe_billed=maybe_billed, done=done, **usage
    )
    # Removing the shares has waited for every session that was changing a job.
    delete_jobs(connection, run_id)
