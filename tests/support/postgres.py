"""A private PostgreSQL server on loopback, started from the machine's own binaries."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.support.waiting import free_port


def postgres_binaries():
    """The folder that holds `pg_ctl`, or None. Debian keeps it off the PATH."""
    found = [shutil.which("pg_ctl"), *Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")]
    return next((Path(path).parent for path in found if path), None)


class PostgresServer:
    def __init__(self, durable=False):
        self._fsync = "on" if durable else "off"
        self.port = free_port()
        self._numbers = itertools.count()
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="evalign-postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "-U", "evalign", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop("immediate")
        shutil.rmtree(self._folder)

    def start(self):
        settings = f"-p {self.port} -h 127.0.0.1 -k {self._folder} -c fsync={self._fsync}"
        self._run("pg_ctl", "start", "-w", "-l", "server.log", "-o", settings)

    def stop(self, mode="fast"):
        self._run("pg_ctl", "stop", "-w", "-m", mode)

    def new_database(self):
        """Create an empty database and return its URL."""
        import psycopg

        name, server = f"test_{next(self._numbers)}", f"postgresql://evalign@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, program, *arguments):
        command = [postgres_binaries() / program, "-D", self._folder / "data", *arguments]
        subprocess.run(
            command, check=True, cwd=self._folder, user=self._user, stdout=subprocess.DEVNULL
        )
