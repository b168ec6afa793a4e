"""`eval`: a small Python program, run in a sandbox with no files and limited time and memory."""

import asyncio
import atexit
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from evalign.cases.distances.base import (
    Distance,
    as_distance,
    check_options,
    evaluate_each,
    mismatch,
)
from evalign.cases.distances.program import Program, compile_program
from evalign.core.errors import InputError, MeasurementError
from evalign.core.text import shorten
from evalign.evaluators.score import Score

if TYPE_CHECKING:
    from pydantic_monty import Monty

SECONDS = 1.0
MEMORY_MB = 256

_MOMENT = 0.02
_FEW_VALUES = 1000
_MATH = "acos asin atan atan2 ceil cos degrees exp floor log radians sin sqrt tan".split()  # noqa: SIM905
# These exceptions mean that the program cannot handle an output; any other is its own fault.
_DRIVER = """
NUMBERS = (float, int, bool)
UNFIT = (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError)
results = []
for arguments in zip(*columns):
    try:
        result = measure(*arguments)
        if not isinstance(result, NUMBERS):
            result = 'It gave ' + repr(result)[:100] + ', not true, false or a number'
    except UNFIT as e:
        result = 'It raised ' + type(e).__name__ + ': ' + str(e)[:300]
    results.append(result)
results
"""


class Expression(Distance):
    floor = -math.inf

    def __init__(self, expected: Any, options: Mapping[str, Any]) -> None:
        check_options("eval", options, {})
        if not isinstance(expected, str):
            raise InputError('eval needs a Python expression in quotes, such as "{0} < 5".')
        self.program = compile_program(expected)

    def evaluate(self, value: Any) -> Score:
        try:
            columns = self.program.arguments([value])
        except (KeyError, TypeError, ValueError) as error:
            return mismatch(f"It does not fit the placeholder: {shorten(str(error))}.")
        return _read(_run(self.program, columns, SECONDS)[0])

    async def evaluate_many(self, values: Sequence[Any]) -> list[Score]:
        # Whatever takes more than a moment moves to a thread, where it cannot hold up agents.
        quick = self._in_one_run(values, _MOMENT) if len(values) <= _FEW_VALUES else None
        return quick or await asyncio.to_thread(self._with_full_time, values)

    def _in_one_run(self, values: Sequence[Any], seconds: float) -> list[Score] | None:
        with suppress(KeyError, TypeError, ValueError, MeasurementError):
            return evaluate_each(_read, _run(self.program, self.program.arguments(values), seconds))
        return None

    def _with_full_time(self, values: Sequence[Any]) -> list[Score]:
        # If they fail together, try each alone, so that a value spoils only itself.
        together = self._in_one_run(values, SECONDS) if len(values) > 1 else None
        return together or evaluate_each(self.evaluate, values)


def _read(result: float | str) -> Score:
    return mismatch(f"{result}.") if isinstance(result, str) else as_distance(result)


def _run(program: Program, columns: list[list[Any]], seconds: float) -> list[float | str]:
    from pydantic_monty import MontyError

    used = [name for name in _MATH if name in program.source]
    source = "".join(f"from math import {name}\n" for name in used) + program.source + _DRIVER
    try:
        with _sandbox().checkout(
            limits={"max_feed_duration_secs": seconds, "max_memory": MEMORY_MB << 20},
            os_policy={"sleep": "zero"},
        ) as session:
            results: list[float | str] = session.feed_run(
                source, inputs={"columns": columns}, print_callback=lambda stream, text: None
            )
            return results
    except MontyError as error:
        cause = error.exception()
        if isinstance(cause, TimeoutError) or getattr(error, "timed_out", False):
            message = f"The expression passed the time limit of {SECONDS:g} s."
            raise MeasurementError("timeout", message) from None
        if isinstance(cause, MemoryError):
            message = f"The expression passed the memory limit of {MEMORY_MB} MB."
            raise MeasurementError("memory", message) from None
        raise MeasurementError("expression", f"The expression failed: {error}.") from None


@cache
def _sandbox() -> "Monty":
    from pydantic_monty import Monty

    # Processor time, so that a busy machine gives the same results.
    pool = Monty(execution_clock="cpu", request_timeout=30).__enter__()
    atexit.register(pool.__exit__, None, None, None)
    return pool
