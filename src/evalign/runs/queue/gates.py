"""Keeps the workers together inside what a model's server allows."""

import asyncio
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic
from typing import NamedTuple

from evalign.providers.connections import Limits
from evalign.runs.queue.allowances import Allowance, Claim

_LINGER_SECONDS = 0.5
"""A worker keeps its part between two chunks."""
_JOINING_SECONDS = 2.0
"""How long all workers are assumed to use an endpoint, before they have said so."""


class Use(NamedTuple):
    """What a worker tells the others about an endpoint that it calls."""

    pause: float
    """Seconds left of a wait that the server asked of it."""
    calls: Claim | None


class Company(NamedTuple):
    """What it hears back. The counts include itself."""

    sharers: int
    on_this_run: int
    pause: float
    calls: float


@dataclass
class _Endpoint:
    calls: Allowance | None
    """Where the run or the connection limits how many may be in flight."""
    first_used: float
    is_announced: bool = False
    sharers: int = 1
    on_this_run: int | None = None
    told_to_wait_until: float = 0.0
    others_wait_until: float = 0.0

    def release(self) -> None:
        if self.calls:
            self.calls.settle(1, 0)


class SharedGate:
    """One run's gate on one worker. `slots` is the worker's own cap, over all its runs."""

    def __init__(self, slots: asyncio.Semaphore, run_concurrency: int | None) -> None:
        self.in_flight = 0
        self.has_news = False
        """Whether the other workers should hear from this one at once."""
        self.workers = 1
        self._slots, self._run_concurrency = slots, run_concurrency
        self._endpoints: dict[str, _Endpoint] = {}
        self._closed = asyncio.Event()
        self._had_work_at = monotonic()

    async def enter(self, identity: str, limits: Limits | None) -> None:
        endpoint = self._endpoints.get(identity) or self._add(identity, limits)
        self.has_news = self.has_news or not endpoint.is_announced
        if endpoint.calls:
            await endpoint.calls.reserve(1)
        try:
            while (wait := endpoint.others_wait_until - monotonic()) > 0:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._closed.wait(), wait)
                    break
            await self._slots.acquire()
        except BaseException:
            endpoint.release()
            raise
        self.in_flight += 1

    def leave(self, identity: str) -> None:
        self.in_flight -= 1
        self._slots.release()
        self._endpoints[identity].release()

    def sharers(self, identity: str) -> int:
        endpoint = self._endpoints.get(identity)
        if endpoint is None or monotonic() - endpoint.first_used < _JOINING_SECONDS:
            return max(self.workers, endpoint.sharers if endpoint else 1)
        return endpoint.sharers

    def pause(self, identity: str, seconds: float) -> None:
        endpoint, now = self._endpoints[identity], monotonic()
        self.has_news = self.has_news or endpoint.told_to_wait_until < now
        endpoint.told_to_wait_until = max(endpoint.told_to_wait_until, now + seconds)

    def uses(self, *, has_work: bool) -> dict[str, Use]:
        """Work counts, not calls: under a tight rate limit those are far apart."""
        self.has_news, now, uses = False, monotonic(), {}
        if has_work:
            self._had_work_at = now
        for identity, endpoint in self._endpoints.items():
            calls, pause = endpoint.calls, max(0.0, endpoint.told_to_wait_until - now)
            endpoint.is_announced = has_work or now - self._had_work_at < _LINGER_SECONDS
            if endpoint.is_announced:
                among = endpoint.on_this_run or self.workers
                claim = calls.claim(math.ceil(calls.limit / among)) if calls else None
                uses[identity] = Use(pause, claim)
            elif calls:
                calls.claim(0)
        return uses

    def hear(self, uses: Mapping[str, Use], companies: Mapping[str, Company]) -> None:
        for identity, company in companies.items():
            endpoint = self._endpoints[identity]
            endpoint.sharers, endpoint.on_this_run = company.sharers, company.on_this_run
            endpoint.others_wait_until = monotonic() + company.pause
            if endpoint.calls and (claim := uses[identity].calls):
                endpoint.calls.allow(claim, company.calls)

    def close(self) -> None:
        """The run has stopped: keep nobody waiting."""
        self._closed.set()
        for endpoint in self._endpoints.values():
            if endpoint.calls:
                endpoint.calls.close()

    def _add(self, identity: str, limits: Limits | None) -> _Endpoint:
        stated = filter(None, (self._run_concurrency, limits.concurrency if limits else None))
        most = min(stated, default=None)
        endpoint = _Endpoint(Allowance(most) if most else None, monotonic())
        self._endpoints[identity] = endpoint
        return endpoint
