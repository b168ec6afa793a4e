"""Real `evalign worker` processes."""

import asyncio
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from sqlalchemy import text

from evalign.store.database import open_store
from tests.support.model_server import approve
from tests.support.waiting import wait_until

_START = """
import evalign.store.queue_jobs, sys
evalign.store.queue_jobs.DEAD_AFTER_SECONDS = {dead_after}
{prelude}
from evalign.cli.main import main
main(["worker", *sys.argv[1:]])
"""


class WorkerProcess(subprocess.Popen):
    """It works in a folder of its own, so it sees no file of whoever submits a run."""

    def __init__(self, *options, env=None, dead_after=15, prelude=""):
        self._folder = tempfile.TemporaryDirectory(prefix="evalign-worker-")
        self.folder = Path(self._folder.name)
        code = _START.format(dead_after=dead_after, prelude=prelude)
        with (self.folder / "log").open("w") as log:
            super().__init__(
                [sys.executable, "-c", code, *map(str, options)],
                cwd=self.folder,
                env=os.environ | (env or {}),
                stderr=log,
            )

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def wait_until_ready(self):
        wait_until(lambda: "is ready" in self.log or self.poll() is not None)
        assert self.poll() is None, self.log

    def __exit__(self, *exception):
        self.kill()
        self.wait()
        self._folder.cleanup()


class SlowJudge:
    def __init__(self, seconds):
        self.seconds, self.in_flight, self.peak = seconds, 0, 0
        self.paused = False

    async def __call__(self, body):
        self.in_flight += 1
        self.peak = max(self.peak, self.in_flight)
        try:
            await asyncio.sleep(self.seconds)
            while self.paused:  # noqa: ASYNC110 - another thread sets it
                await asyncio.sleep(0.01)
        finally:
            self.in_flight -= 1
        return approve(body)


class Team(ExitStack):
    def __init__(self, url):
        super().__init__()
        self.url, self.workers = url, []

    def hire(self, count, *options, env=None, **settings):
        env = {"EVALIGN_DATABASE_URL": self.url, **(env or {})}
        workers = [WorkerProcess(*options, env=env, **settings) for _ in range(count)]
        for worker in workers:
            self.workers.append(self.enter_context(worker))
        for worker in workers:
            worker.wait_until_ready()
        return workers

    def submit(self, *arguments):
        command = [sys.executable, "-m", "evalign", "score", "--queue", "--json", *arguments]
        env = os.environ | {"EVALIGN_DATABASE_URL": self.url}
        process = subprocess.Popen(
            command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        self.enter_context(process)
        self.callback(process.kill)
        return process

    def ask(self, query):
        with open_store(self.url) as store, store.read() as connection:
            return connection.execute(text(query)).all()
