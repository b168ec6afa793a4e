"""Procrastinate's tables and jobs, reached through its public API on the store's connections.

Each run has a queue of its own, with one job for each chunk of its rows. Waiting jobs outlive an
upgrade, so the names of the task, its arguments and the queues must stay as they are.
"""

import random
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from procrastinate import BaseConnector, SyncPsycopgConnector
from procrastinate.jobs import Job
from procrastinate.manager import JobManager
from procrastinate.schema import SchemaManager
from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    MetaData,
    Table,
    Text,
    column,
    event,
    func,
    inspect,
    select,
    table,
)

from evalign.core.errors import InputError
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
    """Count a job's failures. Handing it back adds an attempt and a priority, so is not counted."""
    return job.attempts - job.priority


def retry_time(job: Job) -> datetime:
    """Pick a random retry time, so that a good job does not fail again beside a bad one."""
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


_INSTALL_LOCK = 0x71756575

# Procrastinate ships its migrations as SQL files and leaves it to its users to keep track.
applied_migrations = Table(
    "evalign_queue_migrations", MetaData(), Column("name", Text, primary_key=True)
)


def shipped_migrations() -> list[Path]:
    return sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))


def install_queue(store: Store) -> None:
    """Safe to call from several processes at once."""
    # A transaction each: a value added to an enum cannot be used before it is committed.
    while True:
        with store.write() as connection:
            if not _take_next_step(connection):
                return


def is_installed(connection: Connection) -> bool:
    return inspect(connection).has_table(applied_migrations.name)


def limit_idle_transactions(store: Store) -> None:
    """Have the server end the transaction of a worker that froze or was cut off, with its locks."""
    setting = f"SET LOCAL idle_in_transaction_session_timeout = '{DEAD_AFTER_SECONDS:.0f}s'"
    event.listen(store.engine, "begin", lambda connection: connection.exec_driver_sql(setting))


def _take_next_step(connection: Connection) -> bool:
    connection.execute(select(func.pg_advisory_xact_lock(_INSTALL_LOCK)))
    shipped = {path.name: path for path in shipped_migrations()}
    if not is_installed(connection):
        if inspect(connection).has_table("procrastinate_jobs"):
            raise InputError(
                "The database already has a Procrastinate queue that is not Evalign's. "
                "Give Evalign a database of its own."
            )
        applied_migrations.create(connection)
        _apply(connection, SchemaManager.get_schema(), list(shipped))
        return False
    applied = set(connection.scalars(select(applied_migrations.c.name)))
    if applied - shipped.keys():
        raise InputError(
            "A newer Procrastinate set up this database's queue. "
            "Run: pip install --upgrade procrastinate"
        )
    pending = next((name for name in shipped if name not in applied), None)
    if pending is None:
        return False
    if live_workers(connection):
        raise InputError(
            "The queue needs an upgrade for the Procrastinate that is installed here, and older "
            "workers are using it. Stop them and upgrade them too; waiting work is kept."
        )
    _apply(connection, shipped[pending].read_text(encoding="utf-8"), [pending])
    return True


def _apply(connection: Connection, script: str, names: list[str]) -> None:
    connection.exec_driver_sql(script, execution_options={"no_parameters": True})
    connection.execute(applied_migrations.insert(), [{"name": name} for name in names])
