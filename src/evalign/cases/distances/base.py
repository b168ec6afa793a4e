"""What every distance function is, and the three things that measuring can give."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Any, Self

from evalign.core.errors import InputError, MeasurementError, did_you_mean

if TYPE_CHECKING:
    from evalign.providers.models import Models

MOST_TIMEOUTS = 3
"""After this many in one trace, a condition is not tried on its other steps."""


class Noted(float):
    """A distance with the reason for it."""

    __slots__ = ("reason",)
    reason: str

    def __new__(cls, distance: float, reason: str) -> Self:
        noted = super().__new__(cls, distance)
        noted.reason = reason
        return noted


@dataclass(frozen=True, slots=True)
class Unknown:
    """A failure to measure, which is never a number. The distance is `low` at least."""

    reason: str
    low: float


Measured = float | Unknown
Measure = Callable[[Sequence[Any]], Awaitable[list[Measured]]]

NOT_TEXT = Noted(math.inf, "It is not text.")


class Price(IntEnum):
    """Conditions are measured from the cheapest up, each on the pairs that are still possible."""

    FREE = 0
    CODE = 1
    EMBEDDING = 2
    CALL = 3


@dataclass(frozen=True, slots=True)
class Meter:
    measure: Measure
    identity: object = ""
    """What else decides the result, such as the model. None where that cannot be known."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Distance:
    """A function together with one condition's expected value and options."""

    connect: Callable[["Models"], Meter]
    """Finds the model, if it needs one, or raises InputError. No call is made."""
    price: Price = Price.FREE
    floor: float = 0.0
    """The least that it can give."""
    text_only: bool = False
    has_threshold: bool = False
    """Whether every finite result has passed a limit of the function's own."""
    never_mismatches: bool = False
    asks_a_judge: bool = False


class OptionError(InputError):
    """A fault in a condition's `kwargs`, rather than in its `value`."""


def check_options(func: str, options: Mapping[str, Any], kinds: Mapping[str, type]) -> None:
    wanted = {str: "text", bool: "true or false", float: "a number that is not negative"}
    for name, value in options.items():
        if name not in kinds:
            raise OptionError(
                f"{func} has no option '{name}'.{did_you_mean(name, kinds)} "
                f"It takes: {', '.join(kinds) or 'none'}."
            )
        fits = (
            is_number(value) and value >= 0 if kinds[name] is float else type(value) is kinds[name]
        )
        if value is not None and not fits:
            raise OptionError(f"'{name}' must be {wanted[kinds[name]]}.")


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def as_distance(result: Any) -> float:
    """True is a match and false a mismatch; a number is itself."""
    if isinstance(result, bool):
        return 0.0 if result else math.inf
    if not -math.inf < result:
        raise MeasurementError("bad_distance", f"It gave {result}, which is no distance.")
    return float(result) if result < 1e300 else math.inf


def measure_each(
    measure: Callable[[Any], float], values: Iterable[Any], floor: float = 0.0
) -> list[Measured]:
    results: list[Measured] = []
    timeouts: list[Unknown] = []
    for value in values:
        if len(timeouts) == MOST_TIMEOUTS:
            results.append(timeouts[0])
            continue
        try:
            results.append(measure(value))
        except MeasurementError as error:
            results.append(unknown := Unknown(str(error), floor))
            timeouts += [unknown] * (error.kind == "timeout")
    return results


def free(measure: Callable[[Any], float]) -> Distance:
    async def measure_all(values: Sequence[Any]) -> list[Measured]:
        return measure_each(measure, values)

    meter = Meter(measure_all)
    return Distance(connect=lambda models: meter)


async def measure_together(
    measure: Callable[[Any], Awaitable[Measured]], values: Sequence[Any], at_once: int
) -> list[Measured]:
    results: dict[int, Measured] = {}
    waiting = enumerate(values)

    async def work() -> None:
        for position, value in waiting:
            results[position] = await measure(value)

    workers = [asyncio.create_task(work()) for _ in range(min(at_once, len(values)))]
    try:
        await asyncio.gather(*workers)
    finally:
        for worker in workers:
            worker.cancel()
    return [results[position] for position in range(len(values))]
