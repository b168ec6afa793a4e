"""Creating Procrastinate's tables, and bringing them up to the installed release."""

from pathlib import Path

from procrastinate.schema import SchemaManager
from sqlalchemy import Column, Connection, MetaData, Table, Text, event, func, inspect, select

from evalign.core.errors import InputError
from evalign.store.database import Store
from evalign.store.queue_jobs import DEAD_AFTER_SECONDS, live_workers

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
