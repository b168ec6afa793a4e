"""Says which model a run is waiting for, once that model has been silent for a while."""

import asyncio
import logging
from time import monotonic

FIRST_NOTICE, NOTICE_INTERVAL = 10.0, 30.0

_log = logging.getLogger("evalign")


class WaitNotice:
    """Enter it for as long as a request is unanswered, whether it is sent or still queued."""

    def __init__(self, name: str, timeout: float) -> None:
        self._name, self._timeout = name, timeout
        self._patience = min(FIRST_NOTICE, timeout / 2)
        self._requests = 0
        self._since = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self.last_failure = ""

    def __enter__(self) -> None:
        if not self._requests:
            self._since = monotonic()
        self._requests += 1
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(self._patience, self._log_if_due)

    def __exit__(self, *exception: object) -> None:
        self._requests -= 1

    def answered(self) -> None:
        self._since, self.last_failure = monotonic(), ""

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def message(self) -> str | None:
        silence = monotonic() - self._since
        if not self._requests or silence < self._patience:
            return None
        failure = f" The last attempt failed ({self.last_failure})." if self.last_failure else ""
        return (
            f"Waiting for {self._name}, which has not answered for {silence:.0f} s. "
            f"A request may take {self._timeout:g} s.{failure}"
        )

    def _log_if_due(self) -> None:
        self._timer = None
        if not self._requests:
            return
        delay = self._since + self._patience - monotonic()
        if message := self.message():
            _log.warning("%s", message)
            delay = NOTICE_INTERVAL
        self._timer = asyncio.get_running_loop().call_later(delay, self._log_if_due)
