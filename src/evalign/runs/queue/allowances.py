"""A worker's part of a limit that several share: dollars, or calls in flight.

A part is claimed in the database ahead of its use, so no call waits for a query, and the parts
together never exceed the limit.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

from evalign.providers.budget import CostCap


class Claim(NamedTuple):
    """All amounts include what is spent."""

    limit: float
    spent: float
    held: float
    """What may be in use by now, and so cannot be taken away."""
    least: float
    """Less than this would let nothing new start."""
    wanted: float
    stuck_on: float | None
    """The size of the request that waits, if no other is open."""

    def granted(self, held_by_others: Iterable[float]) -> float:
        room = self.limit - sum(held_by_others)
        return max(self.held, min(self.wanted, room) if room >= self.least else 0.0)


class Allowance(CostCap):
    """A cap that starts at nothing and grows by grants. Requests wait for those."""

    def __init__(self, limit: float) -> None:
        super().__init__(0.0)
        self.limit = limit
        self._closed = self._refused = False
        self._spent_at_claim = 0.0

    @property
    def is_short(self) -> bool:
        """Whether a new claim is likely to let a waiting request start."""
        return bool(self._waiting) and not self._refused

    def claim(self, part: float | None = None) -> Claim:
        """Ask for a fixed `part`, or for what is about to be needed. Anything more is given up."""
        waiting = [amount for amount, granted in self._waiting if not granted.done()]
        in_use = self._spent + self._reserved
        least = in_use + (waiting[0] if waiting else 0.0)
        recent, self._spent_at_claim = self._spent - self._spent_at_claim, self._spent
        wanted = max(least, in_use + math.fsum(waiting) + 2 * recent) if part is None else part
        stuck_on = waiting[0] if waiting and not self._open else None
        self._cap = min(self._cap, wanted if stuck_on is None else self._spent)
        self._refused = part is not None
        return Claim(self.limit, self._spent, max(self._cap, in_use), least, wanted, stuck_on)

    def allow(self, claim: Claim, granted: float) -> None:
        self._cap = min(granted, claim.wanted)
        self._refused = self._refused or granted < claim.wanted
        self._grant()

    def close(self) -> None:
        """Refuse all that waits, and all that comes."""
        self._closed = True
        self._grant()

    def _grant(self) -> None:
        while self._waiting:
            amount, granted = self._waiting[0]
            if not granted.done():
                if not self._closed:
                    if self._spent + self._reserved + amount > self._cap:
                        return
                    self._open += 1
                    self._reserved += amount
                granted.set_result(not self._closed)
            self._waiting.popleft()
