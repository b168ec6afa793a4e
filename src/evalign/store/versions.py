"""Creating a store, and upgrading one that an earlier release wrote."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Column, Connection, MetaData, String, Table, func, inspect, select

from evalign.core.errors import InputError
from evalign.store.schema import metadata

if TYPE_CHECKING:
    from alembic.config import Config

Transaction = Callable[[], AbstractContextManager[Connection]]

MIGRATIONS = Path(__file__).with_name("migrations")
_UPGRADE_LOCK = 0x6576616C

version_table = Table(
    "evalign_version", MetaData(), Column("version_num", String(32), primary_key=True)
)


def known_versions() -> list[str]:
    return sorted(path.name[:4] for path in MIGRATIONS.glob("versions/[0-9]*.py"))


def bring_up_to_date(read: Transaction, write: Transaction) -> None:
    known = known_versions()
    with read() as connection:
        if _stored_version(connection) == known[-1]:
            return
    with write() as connection:
        if connection.dialect.name == "postgresql":
            connection.execute(select(func.pg_advisory_xact_lock(_UPGRADE_LOCK)))
        version = _stored_version(connection)
        if version is None:
            _create(connection, known[-1])
        elif version not in known:
            raise InputError(
                f"This store has format {version}, which a newer Evalign wrote. Upgrade Evalign."
            )
        elif version != known[-1]:
            from alembic import command

            command.upgrade(alembic_config(connection), "head")


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def _stored_version(connection: Connection) -> str | None:
    if not inspect(connection).has_table(version_table.name):
        return None
    version: str | None = connection.scalar(select(version_table.c.version_num))
    return version


def _create(connection: Connection, version: str) -> None:
    """Skip Alembic, which is slow to import. A test holds the migrations equal to the schema."""
    schema = metadata
    if taken := sorted(schema.tables.keys() & set(inspect(connection).get_table_names())):
        raise InputError(
            f"The database already has a table '{taken[0]}' that is not Evalign's. "
            "Give Evalign a database of its own."
        )
    schema.create_all(connection, checkfirst=False)
    version_table.create(connection, checkfirst=True)
    connection.execute(version_table.insert().values(version_num=version))
