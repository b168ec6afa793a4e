"""Queries on the runs that workers have, and on each worker's share in them."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select

from evalign.core.errors import RunStoppedError
from evalign.store.bulk import upsert
from evalign.store.queue_jobs import workers
from evalign.store.runs import Run, RunStatus, ask_to_stop, update_run
from evalign.store.schema import failed_reruns, queue_shares, queued_runs, results, runs

_SUBMISSION_LOCK = 0x7375626D


class QueuedRun(NamedTuple):
    status: RunStatus
    heartbeat_at: float
    stop: RunStoppedError | None


class Share(NamedTuple):
    id: str
    run_id: int
    worker_id: int | None
    """None once its worker has left or died."""
    held: float
    spent: float
    endpoints: dict[str, dict[str, float]]


def take_submission_turn(connection: Connection, table_name: str) -> None:
    """Wait for others who are submitting a table of this name, since it may be the same."""
    name = func.hashtext(ascii(table_name))
    connection.execute(select(func.pg_advisory_xact_lock(_SUBMISSION_LOCK, name)))


def add_queued_run(connection: Connection, run_id: int) -> None:
    connection.execute(queued_runs.insert().values(run_id=run_id))
    update_run(connection, run_id, is_queued=True)


def queued_run_ids(connection: Connection, most: int) -> list[int]:
    query = select(queued_runs.c.run_id).order_by(queued_runs.c.run_id).limit(most)
    return list(connection.scalars(query))


def hold_queued_run(connection: Connection, run_id: int) -> QueuedRun | None:
    """Keep others from changing its jobs and shares. None once it has ended or was deleted."""
    # The first lock only makes a deletion wait, which would take the two in this order.
    run = select(runs.c.status, runs.c.heartbeat_at).filter_by(id=run_id)
    state = connection.execute(run.with_for_update(read=True, key_share=True)).first()
    queued = select(queued_runs).filter_by(run_id=run_id)
    row = connection.execute(queued.with_for_update()).first()
    if state is None or row is None:
        return None
    stop = RunStoppedError(row.stop_kind, row.message) if row.stop_kind else None
    return QueuedRun(state.status, state.heartbeat_at, stop)


def stop_queued_run(connection: Connection, run_id: int, cause: RunStoppedError) -> None:
    """Stop a queued run. If it is already stopped, the first cause is kept."""
    unstopped = queued_runs.update().filter_by(run_id=run_id, stop_kind=None)
    if connection.execute(unstopped.values(stop_kind=cause.kind, message=str(cause))).rowcount:
        ask_to_stop(connection, run_id)


def remove_queued_run(connection: Connection, run_id: int, **totals: object) -> None:
    update_run(connection, run_id, is_queued=False, **totals)
    connection.execute(queue_shares.delete().filter_by(run_id=run_id))
    connection.execute(queued_runs.delete().filter_by(run_id=run_id))


def cells_written_by(connection: Connection, run: Run) -> int:
    count = 0
    for table in (results, failed_reruns):
        written = (table.c.column_id.in_(run.selection.cells), table.c.run_id == run.id)
        count += connection.execute(select(func.count()).where(*written)).scalar_one()
    return count


def shares_around(connection: Connection, run_id: int) -> list[Share]:
    """Return the workers' shares in this run, and the shares of live workers in other runs."""
    own = queue_shares.c
    query = (
        select(own.id, own.run_id, workers.c.id, own.held, own.spent, own.endpoints)
        .outerjoin(workers, workers.c.id == own.worker_id)
        .where((own.run_id == run_id) | workers.c.id.is_not(None))
    )
    return [Share(*row) for row in connection.execute(query)]


def hold_share(connection: Connection, share_id: str) -> bool:
    """Return whether its worker still has the run. If so, it has until this transaction ends."""
    query = (
        select(workers.c.id)
        .join(queue_shares, queue_shares.c.worker_id == workers.c.id)
        .where(queue_shares.c.id == share_id)
        .with_for_update(read=True, key_share=True)
    )
    return connection.scalar(query) is not None


def database_time(connection: Connection) -> float:
    """Return the database's time, which all workers use because their own clocks may differ."""
    now: datetime = connection.execute(select(func.clock_timestamp())).scalar_one()
    return now.timestamp()


def save_share(connection: Connection, share: Share) -> None:
    upsert(connection, queue_shares, [share._asdict()])


def save_share_usage(
    connection: Connection, share_id: str, usage: Mapping[str, Any], notes: list[str]
) -> None:
    update = queue_shares.update().filter_by(id=share_id)
    connection.execute(update.values(usage=dict(usage), notes=notes))


def usage_of_shares(connection: Connection, run_id: int) -> tuple[list[dict[str, Any]], list[str]]:
    """What each share used, and the distinct notes of all."""
    query = select(queue_shares.c.usage, queue_shares.c.notes).filter_by(run_id=run_id)
    rows = [row for row in connection.execute(query) if row.usage]
    return [row.usage for row in rows], sorted({note for row in rows for note in row.notes})
