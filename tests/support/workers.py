"""Real `evalign worker` processes."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_START = """
import evalign.store.queue_jobs, sys
evalign.store.queue_jobs.DEAD_AFTER_SECONDS = {dead_after}
{prelude}
from evalign.cli.main import main
main(["worker", *sys.argv[1:]])
"""


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return found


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
