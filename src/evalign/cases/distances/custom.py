"""The user's own functions: `f(out, expected, **kwargs)`, sync or async."""

import asyncio
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from evalign.cases.distances.base import (
    Distance,
    Measured,
    Meter,
    OptionError,
    Price,
    Unknown,
    as_distance,
    measure_together,
)
from evalign.core.errors import MeasurementError
from evalign.core.text import shorten

SECONDS = 300.0
_AT_ONCE = 16
_NUMBERS = (float, int)


def custom(function: Callable[..., Any], expected: Any, options: Mapping[str, Any]) -> Distance:
    _check_arguments(function, tuple(options))
    is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))

    async def measure_one(value: Any) -> Measured:
        timer = None
        try:
            result = function(_copy(value), _copy(expected), **options)
            if not isinstance(result, _NUMBERS) and inspect.isawaitable(result):
                async with asyncio.timeout(SECONDS) as timer:
                    result = await result
        except (Exception, SystemExit) as error:
            if timer and timer.expired():
                return Unknown(f"It passed the time limit of {SECONDS:g} s.", -math.inf)
            message = f"It raised {type(error).__name__}: {shorten(str(error), 300)}"
            return Unknown(message, -math.inf)
        return _read(result)

    async def measure(values: Sequence[Any]) -> list[Measured]:
        if is_async:
            return await measure_together(measure_one, values, _AT_ONCE)
        return [await measure_one(value) for value in values]

    return Distance(
        connect=lambda models: Meter(measure, identity=None),
        price=Price.CALL if is_async else Price.CODE,
        floor=-math.inf,
    )


def _check_arguments(function: Callable[..., Any], names: tuple[str, ...]) -> None:
    try:
        signature = inspect.signature(function)
    except ValueError:  # some functions written in C do not say
        return
    try:
        signature.bind(None, None, **dict.fromkeys(names))
    except TypeError as error:
        raise OptionError(
            f"the function cannot be called as f(out, expected, **kwargs): {error}."
        ) from None


def _read(result: Any) -> Measured:
    try:
        if not isinstance(result, _NUMBERS) and hasattr(result, "item"):
            result = result.item()  # a NumPy or torch scalar
        return as_distance(result)
    except (MeasurementError, ArithmeticError, RuntimeError, TypeError, ValueError):
        return Unknown(f"It gave {shorten(repr(result))}, which is no distance.", -math.inf)


def _copy(value: Any) -> Any:
    """A function that sorts or pops its argument must not change what other conditions see."""
    if type(value) is dict:
        return {key: _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if type(value) is list else value
