"""Where the database is, and how each kind is connected to."""

import os
import sqlite3
import time
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from evalign.core.errors import InputError, install_advice

_LOCK_WAIT_SECONDS = 120
_URL_FORM = "Write it as postgresql://USER:PASSWORD@HOST/DATABASE."


def home_folder() -> Path:
    return Path(os.environ.get("EVALIGN_HOME") or ".evalign").expanduser().resolve()


def make_home(home: Path) -> Path:
    """Create the folder of local state, which is private and ignores itself in git."""
    try:
        if not home.is_dir():
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not any(home.iterdir()):
            (home / ".gitignore").write_text("*\n")
    except OSError as error:
        raise InputError(
            f"{home}: cannot keep results here: {error.strerror}. "
            "Set EVALIGN_HOME to a folder that can be written."
        ) from None
    return home


def embedded_url(home: Path) -> URL:
    return URL.create("sqlite", database=str(home / "evalign.db"))


def database_url(given: str | URL | None, home: Path) -> URL:
    chosen = given or os.environ.get("EVALIGN_DATABASE_URL")
    if not chosen:
        return embedded_url(make_home(home))
    try:
        url = make_url(chosen)
    except (ArgumentError, ValueError):
        raise InputError(f"EVALIGN_DATABASE_URL is not a database address. {_URL_FORM}") from None
    backend = url.get_backend_name()
    if backend in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if backend == "sqlite" and url.database and url.database != ":memory:":
        return URL.create("sqlite", database=str(Path(url.database).resolve()))
    raise InputError(f"EVALIGN_DATABASE_URL must name PostgreSQL or a SQLite file. {_URL_FORM}")


def connect(url: URL) -> Engine:
    if url.get_backend_name() == "sqlite":
        arguments = {"timeout": _LOCK_WAIT_SECONDS, "isolation_level": None}
        engine = create_engine(url, connect_args=arguments, max_overflow=-1, hide_parameters=True)
        event.listen(engine, "connect", _prepare_sqlite)
        return engine
    if not (find_spec("psycopg") and find_spec("procrastinate")):
        raise InputError(f"PostgreSQL needs an extra. {install_advice('postgres')}")
    return create_engine(
        url,
        connect_args={"connect_timeout": 10, "client_encoding": "utf8"},
        pool_pre_ping=True,
        max_overflow=15,
        hide_parameters=True,
    )


def _prepare_sqlite(connection: sqlite3.Connection, _record: Any) -> None:
    # Large pages keep a typical cell out of overflow pages. It only affects a new file.
    connection.execute("PRAGMA page_size = 16384")
    _use_write_ahead_log(connection)
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA journal_size_limit = 67108864")


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """Switch a new file over. SQLite does not wait here for another process that does the same."""
    deadline = time.monotonic() + _LOCK_WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
        else:
            return
