"""How often, how many at once and for how long agents are run."""

import math
from dataclasses import dataclass

from evalign.core.errors import InputError

DEFAULT_CONCURRENCY = 8
DEFAULT_TIMEOUT = 300.0


@dataclass(frozen=True, kw_only=True)
class Schedule:
    repeats: int = 1
    concurrency: int = DEFAULT_CONCURRENCY
    timeout: float | None = DEFAULT_TIMEOUT
    reuse: bool = False
    """Take the traces of each version's latest run, and run only the rest."""
    force: bool = False
    """Run even an agent with a declared version again."""

    def __post_init__(self) -> None:
        if self.reuse and self.force:
            raise InputError("A run cannot both reuse traces and force new ones. Choose one.")
        for name, count in (("repeats", self.repeats), ("concurrency", self.concurrency)):
            if not isinstance(count, int) or count < 1:
                raise InputError(f"{name} is {count}. Give a whole number, 1 or more.")
        if self.timeout is not None and not 0 < self.timeout < math.inf:
            raise InputError(f"timeout is {self.timeout}. Give a number of seconds above 0.")
