"""Procrastinate's jobs, reached through its `JobManager` on the store's own connections.

Each run has a queue of its own, with one job for each chunk of its rows. Waiting jobs outlive an
upgrade, so the names of the task, its arguments and the queues must stay as they are.
"""

import random
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from procrastinate import BaseConnector, SyncPsycopgConnector
from procrastinate.jobs import Job
from procrastinate.manager import JobManager
from sqlalchemy import BigInteger, Connection, column, func, select, table

from evalign.store.database import Store

DEAD_AFTER_SECONDS = 15.0
"""How long a worker may go without a heartbeat."""
RETRY_SPREAD_SECONDS = 3.0
TASK = "evalign.score_chunk"
LONG_AGO = datetime.fromtimestamp(0, UTC)
"""A job that is retried at this time is due at once, whatever the machines' clocks say."""

# `JobManager` cannot list workers. This table is only read, as Procrastinate's Django model does.
workers = table("procrastinate_workers", column("id", BigInteger), column("last_heartbeat"))

_DELETION_LOCK = 0x64656C65

Row = dict[str, Any]


class RefusedError(Exception):
    """The condition of a `StoreConnector` did not hold, so its query was not run."""


class _TransactionConnector(BaseConnector):
    """Serves the synchronous methods of `JobManager`, inside a transaction of the caller."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def get_sync_connector(self) -> BaseConnector:
        return self

    def execute_query(self, query: str, **arguments: Any) -> None:
        self.execute_query_all(query, **arguments)

    def execute_query_one(self, query: str, **arguments: Any) -> Row:
        return self.execute_query_all(query, **arguments)[0]

    def execute_query_all(self, query: str, **arguments: Any) -> list[Row]:
        result = self._connection.exec_driver_sql(query, arguments)
        return [dict(row) for row in result.mappings()] if result.returns_rows else []


class StoreConnector(BaseConnector):
    """Serves the asynchronous methods. Like all our queries, they wait out a database restart.

    `only_if` is checked first, in the same transaction as each query.
    """

    def __init__(self, store: Store, only_if: Callable[[Connection], bool] | None = None) -> None:
        self._store, self._only_if = store, only_if

    async def execute_query_async(self, query: str, **arguments: Any) -> None:
        await self.execute_query_all_async(query, **arguments)

    async def execute_query_one_async(self, query: str, **arguments: Any) -> Row:
        return (await self.execute_query_all_async(query, **arguments))[0]

    async def execute_query_all_async(self, query: str, **arguments: Any) -> list[Row]:
        def execute(connection: Connection) -> list[Row]:
            if self._only_if and not self._only_if(connection):
                raise RefusedError
            return _TransactionConnector(connection).execute_query_all(query, **arguments)

        return await self._store.writing(execute)


def job_manager(connection: Connection) -> JobManager:
    return JobManager(_TransactionConnector(connection))


def queue_of(run_id: int) -> str:
    return f"run-{run_id}"


def runs_with_jobs(connection: Connection) -> list[int]:
    queues = job_manager(connection).list_queues(task=TASK)
    return [int(queue["name"].removeprefix("run-")) for queue in queues]


def chunk_of(job: Job) -> range:
    """The positions of a job's rows among those of its run."""
    arguments: Row = job.task_kwargs
    return range(arguments["start"], arguments["stop"])


def failures_of(job: Job) -> int:
    """Handing a job back counts as an attempt too, but each time it raises the priority by one."""
    return job.attempts - job.priority


def retry_time(job: Job) -> datetime:
    """Jobs that failed together come back apart, so that a sound one is not blamed again."""
    seconds = failures_of(job) * random.uniform(0, RETRY_SPREAD_SECONDS)
    return datetime.now(UTC) + timedelta(seconds=seconds) if seconds else LONG_AGO


def defer_jobs(connection: Connection, run_id: int, chunks: Iterable[range]) -> None:
    jobs = [
        Job(
            queue=queue_of(run_id),
            task_name=TASK,
            task_kwargs={"start": chunk.start, "stop": chunk.stop},
            lock=None,
            queueing_lock=None,
        )
        for chunk in chunks
    ]
    manager = JobManager(SyncPsycopgConnector())
    manager.batch_defer_jobs(jobs, connection.connection.driver_connection)


def delete_jobs(connection: Connection, run_id: int) -> None:
    # A deleted run has no row left to lock, and every worker notices it at the same moment.
    connection.execute(select(func.pg_advisory_xact_lock(_DELETION_LOCK, run_id)))
    manager = job_manager(connection)
    for job in manager.list_jobs(queue=queue_of(run_id)):
        assert job.id
        if job.status == "doing":  # Only a job that waits can be deleted.
            manager.retry_job_by_id(job.id, LONG_AGO)
        manager.cancel_job_by_id(job.id, delete_job=True)


def hold_worker(connection: Connection, worker_id: int) -> bool:
    """Return whether it is still registered. If so, it stays so until this transaction ends."""
    query = select(workers.c.id).where(workers.c.id == worker_id)
    return connection.scalar(query.with_for_update(read=True, key_share=True)) is not None


def live_workers(connection: Connection) -> int:
    fresh = workers.c.last_heartbeat > func.now() - timedelta(seconds=DEAD_AFTER_SECONDS)
    return connection.execute(select(func.count()).where(fresh)).scalar_one()
