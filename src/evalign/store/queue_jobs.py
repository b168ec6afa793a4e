"""Procrastinate's jobs and workers. Each run has a queue of its own, with a job for each chunk.

Its queries run in our transactions, so that a run and its jobs always change together.
"""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from procrastinate import SyncPsycopgConnector
from procrastinate.jobs import Job
from procrastinate.manager import JobManager
from procrastinate.sql import queries
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    CursorResult,
    Text,
    column,
    func,
    literal_column,
    select,
    table,
)

from evalign.store.schema.queue import queued_runs

DEAD_AFTER_SECONDS = 15.0
"""How long a worker may go without a heartbeat."""

_TASK = "evalign.score_chunk"
_QUEUE_PREFIX = "run-"

workers = table("procrastinate_workers", column("id", BigInteger), column("last_heartbeat"))
jobs = table(
    "procrastinate_jobs",
    *(column(name, BigInteger) for name in ("id", "worker_id")),
    *map(column, ("queue_name", "task_name", "status", "args", "attempts")),
)
_TODO: ColumnElement[str] = literal_column("'todo'")
_DOING: ColumnElement[str] = literal_column("'doing'")


class Chunk(NamedTuple):
    job_id: int
    places: range
    """Positions among the run's rows."""
    failures: int
    worker_id: int | None


def register_worker(connection: Connection) -> int:
    return int(_ask(connection, "register_worker").scalar_one())


def unregister_worker(connection: Connection, worker_id: int) -> None:
    _ask(connection, "unregister_worker", worker_id=worker_id)


def hold_worker(connection: Connection, worker_id: int) -> bool:
    """Whether it is still registered. If so, it stays so until this transaction ends."""
    query = select(workers.c.id).where(workers.c.id == worker_id)
    return connection.scalar(query.with_for_update(read=True, key_share=True)) is not None


def record_heartbeat(connection: Connection, worker_id: int) -> None:
    _ask(connection, "update_heartbeat", worker_id=worker_id)


def remove_dead_workers(connection: Connection) -> list[int]:
    """Their jobs are left with no worker."""
    dead = _ask(connection, "prune_stalled_workers", seconds_since_heartbeat=DEAD_AFTER_SECONDS)
    return list(dead.scalars())


def live_workers(connection: Connection) -> int:
    fresh = workers.c.last_heartbeat > func.now() - timedelta(seconds=DEAD_AFTER_SECONDS)
    return connection.execute(select(func.count()).where(fresh)).scalar_one()


def defer_chunks(connection: Connection, run_id: int, chunks: Iterable[range]) -> None:
    new_jobs = [
        Job(
            queue=_queue_of(run_id),
            task_name=_TASK,
            task_kwargs={"start": places.start, "stop": places.stop},
            lock=None,
            queueing_lock=None,
        )
        for places in chunks
    ]
    manager = JobManager(SyncPsycopgConnector())
    manager.batch_defer_jobs(new_jobs, connection.connection.driver_connection)


def take_chunk(connection: Connection, run_id: int, worker_id: int) -> Chunk | None:
    row = _ask(connection, "fetch_job", queues=[_queue_of(run_id)], worker_id=worker_id).one()
    return None if row.id is None else _chunk_of(row)


def taken_chunks(connection: Connection, run_id: int) -> list[Chunk]:
    query = select(jobs).where(jobs.c.queue_name == _queue_of(run_id), jobs.c.status == _DOING)
    return list(map(_chunk_of, connection.execute(query)))


def has_chunks(connection: Connection, run_id: int) -> bool:
    query = select(jobs.c.id).where(jobs.c.queue_name == _queue_of(run_id)).limit(1)
    return connection.scalar(query) is not None


def finish_chunk(connection: Connection, chunk: Chunk) -> None:
    _ask(connection, "finish_job", job_id=chunk.job_id, status="succeeded", delete_job=True)


def retry_chunk(connection: Connection, chunk: Chunk, after_seconds: float) -> None:
    """Count a failure, and offer it again."""
    retry_at = None
    if after_seconds:
        retry_at = datetime.fromtimestamp(database_time(connection) + after_seconds, UTC)
    unchanged = dict.fromkeys(("new_priority", "new_queue_name", "new_lock"))
    _ask(connection, "retry_job", job_id=chunk.job_id, retry_at=retry_at, **unchanged)


def return_chunk(connection: Connection, chunk: Chunk) -> None:
    """Offer it again with no failure counted."""
    connection.execute(jobs.update().where(jobs.c.id == chunk.job_id).values(status=_TODO))


def drop_chunks(connection: Connection, run_id: int, keep: Collection[int] = ()) -> int:
    dropped = (jobs.c.queue_name == _queue_of(run_id), jobs.c.id.not_in(keep))
    return connection.execute(jobs.delete().where(*dropped)).rowcount


def drop_chunks_of_deleted_runs(connection: Connection) -> None:
    queues = select(_QUEUE_PREFIX + queued_runs.c.run_id.cast(Text))
    connection.execute(
        jobs.delete().where(jobs.c.task_name == _TASK, jobs.c.queue_name.not_in(queues))
    )


def database_time(connection: Connection) -> float:
    """The one clock that all workers agree on."""
    now: datetime = connection.execute(select(func.clock_timestamp())).scalar_one()
    return now.timestamp()


def _queue_of(run_id: int) -> str:
    return f"{_QUEUE_PREFIX}{run_id}"


def _chunk_of(row: Any) -> Chunk:
    return Chunk(row.id, range(row.args["start"], row.args["stop"]), row.attempts, row.worker_id)


def _ask(connection: Connection, query: str, **arguments: object) -> CursorResult[Any]:
    return connection.exec_driver_sql(queries[query], arguments)
