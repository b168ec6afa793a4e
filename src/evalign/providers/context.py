"""The state that all models of one run share: HTTP session, cache, budget and reason to stop."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

from evalign.core.errors import RunStoppedError
from evalign.providers.budget import Budget
from evalign.providers.calls import Call, CallCache, Usage
from evalign.providers.limiter import SharedLimiter

if TYPE_CHECKING:
    import aiohttp

GRACE_SECONDS = 10.0
"""How long a stopping run waits for the responses to requests that were already sent."""
REMEMBERED = 10_000


class RecentCalls:
    """The cache of a run that has no store."""

    def __init__(self) -> None:
        self._kept: dict[str, Any] = {}

    async def get(self, key: str) -> Call | None:
        return self._kept.get(key)

    def put(self, call: Call) -> None:
        self._keep({call.key: call})

    async def get_vectors(self, keys: Sequence[str]) -> dict[str, bytes]:
        return {key: self._kept[key] for key in keys if key in self._kept}

    def put_vectors(self, vectors: dict[str, bytes]) -> None:
        self._keep(vectors)

    def _keep(self, entries: dict[str, Any]) -> None:
        self._kept.update(entries)
        if len(self._kept) > 2 * REMEMBERED:
            self._kept = dict(list(self._kept.items())[-REMEMBERED:])


class RunContext:
    def __init__(
        self,
        cache: CallCache | None,
        force: bool,
        budget: Budget | None,
        shared_limiter: SharedLimiter | None,
    ) -> None:
        self.cache: CallCache = RecentCalls() if cache is None else cache
        self.budget, self.shared_limiter = budget, shared_limiter
        self.renewed: set[str] | None = set() if force else None
        """In a forced run, the only keys whose cached answers may be used."""
        self.usage = Usage()
        self.notes: list[str] = []
        self.stopped: RunStoppedError | None = None
        self.on_stop: list[Callable[[], None]] = []
        self.in_flight = 0
        self._halted, self._none_in_flight = asyncio.Event(), asyncio.Event()

    @cached_property
    def session(self) -> "aiohttp.ClientSession":
        import aiohttp

        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ttl_dns_cache=300),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": "evalign"},
        )

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)

    def request_ended(self) -> None:
        self.in_flight -= 1
        if self.stopped and not self.in_flight:
            self._none_in_flight.set()

    def halt(self, reason: RunStoppedError) -> None:
        """Let no new request start. If this is called several times, the first reason is kept."""
        self.stopped = self.stopped or reason
        self._halted.set()
        for callback in self.on_stop:
            callback()

    async def sleep(self, seconds: float) -> None:
        """Sleep, but wake early if the run is stopped."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._halted.wait(), seconds)

    async def stop(self, reason: RunStoppedError | None = None) -> NoReturn:
        """Wait for the requests in flight, so that their replies are cached, then raise."""
        if reason:
            self.halt(reason)
        assert self.stopped
        if self.in_flight and self.stopped.kind != "unreachable":
            with suppress(TimeoutError):
                await asyncio.wait_for(self._none_in_flight.wait(), GRACE_SECONDS)
        raise RunStoppedError(self.stopped.kind, str(self.stopped))

    async def close(self) -> None:
        self.halt(RunStoppedError("closed", "The run has ended."))
        if "session" in self.__dict__:
            await self.session.close()
