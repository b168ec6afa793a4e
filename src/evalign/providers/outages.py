"""Tells passing trouble from a server that is gone, and slows the limiter to match."""

from time import monotonic

from evalign.core.errors import RunStoppedError
from evalign.providers.endpoints import Endpoint
from evalign.providers.failures import Failure
from evalign.providers.limiter import Limiter, Ticket

# Seconds without one answer before the run stops.
NEVER_REACHED_PATIENCE = 2.0
NEVER_ANSWERED_PATIENCE = 10.0
OUTAGE_PATIENCE = 30.0
RATE_LIMIT_PATIENCE = 75.0
"""Past a minute, which is how long most limits take to lift."""
LONGEST_WAIT = 120.0
SLOW_FAILURE = 5.0
"""A timeout that a gateway reports sooner than this was not caused by a queue."""
DOWN_AFTER = 8
"""Different requests that must fail in a row: fewer may simply be rows that the server hates."""


class Outages:
    def __init__(self, endpoint: Endpoint, limiter: Limiter, *, proxied: bool) -> None:
        self._endpoint, self._limiter, self._proxied = endpoint, limiter, proxied
        self._last_answer = 0.0
        self._failed_requests = 0
        self._since: dict[str, float] = {}

    def answered(self) -> None:
        self._last_answer = monotonic()
        self._failed_requests = 0
        self._since.clear()

    def record(self, failure: Failure, ticket: Ticket, *, first: bool) -> RunStoppedError | None:
        """Take in a passing failure; return the reason to stop if there is one."""
        name, now = self._endpoint.name, monotonic()
        if failure.wait and failure.wait > LONGEST_WAIT:
            return RunStoppedError(
                "rate_limited", f"{name} asks for a wait of {failure.wait:,.0f} s."
            )
        if failure.kind == "rate_limited":
            self._limiter.refused(ticket, failure.wait)
            if now - self._since.setdefault("refusing", now) < RATE_LIMIT_PATIENCE:
                return None
            return RunStoppedError(
                "rate_limited", f"{name} refuses every request as over its limit."
            )
        self._limiter.hold(failure.wait or 0)
        if failure.kind == "timeout" and now - ticket.sent > SLOW_FAILURE:
            self._limiter.timed_out(ticket)
        else:
            self._limiter.failed(ticket)
        self._failed_requests += first
        if failure.kind != "unreachable" and self._failed_requests < DOWN_AFTER:
            return None
        self._limiter.back_off()
        since = self._since.setdefault("down", max(ticket.sent, self._last_answer))
        return self._gone(failure) if now - since > self._patience(failure) else None

    def _patience(self, failure: Failure) -> float:
        if failure.wait:
            return RATE_LIMIT_PATIENCE
        if self._last_answer:
            return OUTAGE_PATIENCE
        return NEVER_ANSWERED_PATIENCE if failure.kind != "unreachable" else NEVER_REACHED_PATIENCE

    def _gone(self, failure: Failure) -> RunStoppedError:
        trouble = "cannot be reached" if failure.kind == "unreachable" else "fails every request"
        route = " through the proxy that the environment sets" if self._proxied else ""
        return RunStoppedError(
            "unreachable",
            f"{self._endpoint.url} {trouble}{route}. Check the address and the server.",
        )
