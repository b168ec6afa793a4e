"""PostgreSQL behind a real PgBouncer that pools by transaction."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.rows import answers, write_csv
from tests.support.waiting import free_port, wait_until
from tests.support.workers import Team

SETTINGS = """
[databases]
* = host=127.0.0.1 port={server} user=evalign
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 2
"""


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def pooled_url(postgres, monkeypatch):
    if (program := shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")) is None:
        pytest.skip("PgBouncer is not installed")
    port, user = free_port(), "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.NamedTemporaryFile("w", suffix=".ini") as settings:
        Path(settings.name).write_text(SETTINGS.format(server=postgres.port, port=port))
        Path(settings.name).chmod(0o644)
        with subprocess.Popen([program, "--quiet", settings.name], user=user) as pooler:
            try:
                wait_until(lambda: is_listening(port))
                url = postgres.new_database().replace(f":{postgres.port}/", f":{port}/")
                monkeypatch.setenv("EVALIGN_DATABASE_URL", url)
                yield url
            finally:
                pooler.kill()


def test_runs_and_workers_go_through_pgbouncer(pooled_url, cli, server):
    command = ["score", write_csv(answers(200)), *server.options, "--json"]
    assert cli(*command, "-e", "fluency").json["evaluators"]["fluency"]["scored"] == 200
    with Team(pooled_url) as team:
        workers = team.hire(2)
        queued = cli(*command, "-e", "coherence", "--queue")
        assert queued.json["evaluators"]["coherence"]["scored"] == 200
        assert not any("Traceback" in worker.log for worker in workers)
    assert len(server.bodies) == 400
