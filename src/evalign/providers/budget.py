"""The cost cap. Each request reserves its worst case first, so the cap cannot be passed."""

import asyncio
from collections import deque
from typing import Protocol

from evalign.core.errors import RunStoppedError
from evalign.core.remedies import option


class Budget(Protocol):
    async def reserve(self, dollars: float) -> None:
        """Set money aside, waiting for others to settle; RunStoppedError if it can never fit."""

    def settle(self, reserved: float, spent: float) -> None:
        """End a reservation. It returns at once."""


def cap_reached(cap: float, spent: float, needed: float) -> RunStoppedError:
    return RunStoppedError(
        "cost_cap",
        f"The cost cap of ${cap:g} is reached: up to ${spent:.4g} is spent, and the next call "
        f"could cost ${needed:.4g}. The cap is for one run; {option('max_cost')} changes it.",
    )


class CostCap:
    """The budget of one process."""

    def __init__(self, cap: float, *, spent: float = 0.0) -> None:
        self._cap = cap
        self._spent, self._reserved = spent, 0.0
        self._open = 0
        self._waiting: deque[tuple[float, asyncio.Future[bool]]] = deque()

    @property
    def charged(self) -> float:
        """All that counts against the cap, including calls that were abandoned."""
        return self._spent

    async def reserve(self, dollars: float) -> None:
        granted = asyncio.get_running_loop().create_future()
        self._waiting.append((dollars, granted))
        self._grant()
        try:
            if not await granted:
                raise cap_reached(self._cap, self._spent, dollars)
        except asyncio.CancelledError:
            if not granted.cancelled() and granted.result():
                self.settle(dollars, 0.0)
            raise

    def settle(self, reserved: float, spent: float) -> None:
        self._open -= 1
        self._reserved = self._reserved - reserved if self._open else 0.0
        self._spent += spent
        self._grant()

    def _grant(self) -> None:
        while self._waiting:
            dollars, granted = self._waiting[0]
            fits = self._spent + self._reserved + dollars <= self._cap
            if not granted.done():
                if self._open and not fits:
                    return
                if fits:
                    self._open += 1
                    self._reserved += dollars
                granted.set_result(fits)
            self._waiting.popleft()
