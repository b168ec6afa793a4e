"""Decides when a request may start, for one endpoint and model, with no tuning.

Three things hold a request back: the window (how many may be in flight), the quotas that the
server announces, and a pause after the server pushed back. The window quadruples with each round
of good answers, shrinks by one with each refusal, and then regrows gently. It never holds more
work than the server clears in a fifth of the timeout, so a slow server's queue stays short.
"""

import asyncio
import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from time import monotonic
from typing import Protocol

from evalign.providers.connections import Limits
from evalign.providers.http import header_number, seconds_until

MOST_IN_FLIGHT = 256
FIRST_WINDOW = 8
FASTEST_GROWTH = 3.0
REGROWTH_SECONDS, REGROWTH_ROUNDS = 2.0, 10
OVERLOAD_FAILURE_RATE = 0.4
"""The share of recent requests that must fail before failures are read as overload."""
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 8.0


LONGEST_HOLD = 5.0
"""The most seconds to wait on an empty quota before trying whether it refills gradually."""


class Quota:
    """A token bucket that follows a server's limit. It is unlimited until that limit is known."""

    def __init__(self, unit: str, per_minute: float | None = None) -> None:
        self._header_names = [
            [template.format(unit=unit, part=part) for part in ("remaining", "limit", "reset")]
            for template in ("x-ratelimit-{part}-{unit}", "anthropic-ratelimit-{unit}-{part}")
        ]
        self.counts_tokens = unit != "requests"
        self._rate = (per_minute or 0) / 60
        self._size = self._level = self._rate
        self._margin = self._updated = self._held_until = 0.0

    def delay(self, amount: float, now: float) -> float:
        """Return the seconds until `amount` may be taken."""
        if not self._rate:
            return 0.0
        self._level = min(self._size, self._level + (now - self._updated) * self._rate)
        self._updated = now
        short = min(amount + self._margin, self._size) - self._level
        return max(short / self._rate, self._held_until - now)

    def take(self, amount: float) -> None:
        self._level -= amount

    def observe(
        self, headers: Mapping[str, str], amount: float, sent: float, taken_since: float, now: float
    ) -> bool:
        """Update the bucket from a response's headers. Return False if they state no limit."""
        for names in self._header_names:
            if names[0] in headers:
                break
        else:
            return False
        remaining, limit = header_number(headers[names[0]]), header_number(headers.get(names[1]))
        reset = seconds_until(headers.get(names[2]))
        if remaining is None:
            return False
        size = max(self._size, remaining + amount)
        # Limits are mostly per minute; the time to refill reveals those per second or per day.
        rate = (limit or 0) / 60
        if reset:
            whole = max(0.0, (limit or 0) - remaining)
            rate = max(min(rate, whole / reset), (min(size, limit or size) - remaining) / reset)
        if rate <= 0:
            return False
        self._rate, self._size, self._margin = rate, size, size / 10
        self._level = min(size, remaining + (now - sent) * rate) - taken_since
        self._updated = now
        if remaining < 1 and reset:
            self._held_until = now + min(reset, LONGEST_HOLD)
        return True


class SharedLimiter(Protocol):
    """A rate limit that several processes share."""

    async def enter(self, identity: str, limits: Limits | None) -> None:
        """Return when one request may be sent to this endpoint and model."""

    def leave(self, identity: str) -> None:
        """Call this once after each `enter` that returned. It does not block."""

    def sharers(self, identity: str) -> int:
        """Return how many processes use this endpoint and model now, this one included."""

    def pause(self, identity: str, seconds: float) -> None:
        """Tell the other processes that the server asked for a wait. It does not block."""


@dataclass(slots=True)
class Permit:
    """Permission to send one request, with the limiter's counts at that moment."""

    tokens: int
    sent: float
    requests_sent: int
    tokens_sent: int
    answers: int


class Limiter:
    """The adaptive concurrency and rate limit of one process, for one endpoint and model."""

    def __init__(self, concurrency: int | None, limits: Limits | None, timeout: float) -> None:
        self._most = concurrency or MOST_IN_FLIGHT
        self.window = float(concurrency or FIRST_WINDOW)
        self.sharers = 1
        """Each request counts this many times against a quota, once for each process on it."""
        self._max_queue_seconds = timeout / 5
        self._fastest = math.inf
        self._announced = [Quota(unit) for unit in ("requests", "tokens")]
        self._quotas: list[Quota] = []
        if limits and limits.requests_per_minute:
            self._quotas.append(Quota("requests", limits.requests_per_minute))
        if limits and limits.tokens_per_minute:
            self._quotas.append(Quota("tokens", limits.tokens_per_minute))
        self._waiting: deque[tuple[int, asyncio.Future[Permit | None]]] = deque()
        self._wake: asyncio.Handle | None = None
        self._in_flight = self._requests_sent = self._tokens_sent = self._answers = 0
        self._newest_observed = 0
        self._last_trouble = self._latency = self._next_start = 0.0
        self._cut_at = self._floor = self._failure_rate = self._paused_until = 0.0
        self._pause = FIRST_PAUSE

    async def acquire(self, tokens: int, *, urgent: bool) -> Permit | None:
        """Wait until a request may be sent. Return None if `dismiss` is called first.

        Retries are `urgent` and go to the front, so that rows that have begun finish first.
        """
        if self._in_flight + 1 <= self.window and (urgent or not self._waiting):
            now = monotonic()
            if self._delay(tokens, now) <= 0:
                return self._issue(tokens, now)
        turn: asyncio.Future[Permit | None] = asyncio.get_running_loop().create_future()
        (self._waiting.appendleft if urgent else self._waiting.append)((tokens, turn))
        self._admit_soon()
        try:
            return await turn
        except asyncio.CancelledError:
            if not turn.cancelled() and turn.result():
                self.release()
            raise

    def release(self) -> None:
        self._in_flight -= 1
        self._admit_soon()

    def dismiss(self) -> None:
        """Make every waiting call of `acquire` return None."""
        if self._wake:
            self._wake.cancel()
            self._wake = None
        while self._waiting:
            if not (turn := self._waiting.popleft()[1]).done():
                turn.set_result(None)

    def observe(self, permit: Permit, headers: Mapping[str, str]) -> None:
        if permit.requests_sent < self._newest_observed:
            return
        self._newest_observed, now = permit.requests_sent, monotonic()
        for quota in self._announced:
            if quota.counts_tokens:
                amount, since = permit.tokens, self._tokens_sent - permit.tokens_sent
            else:
                amount, since = 1, self._requests_sent - permit.requests_sent
            if quota.observe(headers, amount, permit.sent, since * self.sharers, now) and (
                quota not in self._quotas
            ):
                self._quotas.append(quota)

    def answered(self) -> None:
        self._answers += 1
        self._failure_rate *= 0.9
        self._pause = FIRST_PAUSE

    def widen(self, permit: Permit) -> None:
        """Allow more requests at once.

        Call it only after a reply that could be read, so that few requests go to a broken judge.
        """
        took = max(monotonic() - permit.sent, 1e-6)
        self._fastest = min(self._fastest, took)
        self._latency += (took - self._latency) / 8 if self._latency else took
        bearable = (self._answers - permit.answers) / took * self._max_queue_seconds
        if took > 2 * max(self._max_queue_seconds, self._fastest):
            self.window = max(1.0, self.window - 1)
        elif self.window < bearable and self.window <= FIRST_WINDOW + 4 * self._in_flight:
            self.window = min(self.window + self._growth(), bearable, self._most)

    def _growth(self) -> float:
        """Return how much to add to the window: more, the longer ago it was last reduced."""
        if not self._cut_at:
            return FASTEST_GROWTH
        calm = max(0.0, monotonic() - self._last_trouble)
        scale = max(REGROWTH_SECONDS, REGROWTH_ROUNDS * self._latency)
        return min(FASTEST_GROWTH, self._latency * calm / scale**2)

    def refused(self, permit: Permit, wait: float | None) -> None:
        """Record a rate-limit error, with the seconds that the server asked us to wait, if any."""
        fresh = permit.sent >= self._cut_at
        self._failure_rate += (1 - self._failure_rate) / 10
        if wait:
            self.hold(wait)
        elif fresh and (self._failure_rate > OVERLOAD_FAILURE_RATE or not self._in_flight):
            self.back_off()
        self._narrow(permit)

    def failed(self, permit: Permit) -> None:
        """Record a failed request. The window shrinks only if failures are frequent."""
        self._failure_rate += (1 - self._failure_rate) / 10
        if self._failure_rate > OVERLOAD_FAILURE_RATE:
            self._narrow(permit)

    def timed_out(self, permit: Permit) -> None:
        self._max_queue_seconds = min(
            self._max_queue_seconds, max(1.0, (monotonic() - permit.sent) / 5)
        )
        self._narrow(permit)

    def hold(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, monotonic() + seconds)

    def back_off(self) -> None:
        """Pause everything, twice as long each time until there is an answer."""
        if monotonic() >= self._paused_until:
            self.hold(self._pause)
            self._pause = min(self._pause * 2, LONGEST_PAUSE)

    def _narrow(self, permit: Permit) -> None:
        # Failures of requests that were sent together can at most halve the window.
        if permit.sent >= self._cut_at:
            self._cut_at = monotonic()
            self.window = min(self.window, self._in_flight + 1.0)
            self._floor = max(1.0, self.window / 2)
        self.window = max(self._floor, self.window - 1)
        self._last_trouble = max(monotonic(), self._paused_until)

    def _draw(self, quota: Quota, tokens: int) -> int:
        return (tokens if quota.counts_tokens else 1) * self.sharers

    def _delay(self, tokens: int, now: float) -> float:
        delay = max(self._paused_until, self._next_start) - now
        for quota in self._quotas:
            delay = max(delay, quota.delay(self._draw(quota, tokens), now))
        return delay

    def _issue(self, tokens: int, now: float) -> Permit:
        self._in_flight += 1
        self._requests_sent += 1
        self._tokens_sent += tokens
        if self._cut_at and not self._quotas:  # Space the requests out, to avoid a burst.
            spacing = 0.8 * self._latency / self.window
            self._next_start = max(self._next_start, now - 0.02) + spacing
        for quota in self._quotas:
            quota.take(self._draw(quota, tokens))
        return Permit(tokens, now, self._requests_sent, self._tokens_sent, self._answers)

    def _admit_soon(self) -> None:
        """Admit waiting requests on the loop's next turn, after the caller reports its outcome."""
        if self._waiting and type(self._wake) is not asyncio.Handle:
            if self._wake:
                self._wake.cancel()
            self._wake = asyncio.get_running_loop().call_soon(self._admit)

    def _admit(self) -> None:
        self._wake, now = None, monotonic()
        while self._waiting and self._in_flight + 1 <= self.window:
            tokens, turn = self._waiting[0]
            if not turn.done():
                if (delay := self._delay(tokens, now)) > 0:
                    self._wake = asyncio.get_running_loop().call_later(delay, self._admit)
                    return
                turn.set_result(self._issue(tokens, now))
            self._waiting.popleft()
