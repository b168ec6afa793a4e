"""Pays for each distinct value once, even when several cases ask for it at the same time."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from evalign.evaluators.score import Score

EvaluateMany = Callable[[Sequence[Any]], Awaitable[list[Score]]]


def memoize(measure: EvaluateMany) -> EvaluateMany:
    known: dict[object, Score] = {}
    under_way: dict[object, asyncio.Event] = {}

    async def measure_new(values: dict[object, Any]) -> None:
        done = asyncio.Event()
        under_way.update(dict.fromkeys(values, done))
        try:
            known.update(zip(values, await measure(list(values.values())), strict=True))
        finally:
            for key in values:
                del under_way[key]
            done.set()

    async def measure_once(values: Sequence[Any]) -> list[Score]:
        keys = list(map(_identity, values))
        wanted = dict(zip(keys, values, strict=True))
        while wanted := {key: value for key, value in wanted.items() if key not in known}:
            if new := {key: value for key, value in wanted.items() if key not in under_way}:
                await measure_new(new)
            else:
                await under_way[next(iter(wanted))].wait()
        return [known[key] for key in keys]

    return measure_once


def _identity(value: Any) -> object:
    """Tell true from 1 and "1", but not one order of keys from another."""
    if type(value) is float or isinstance(value, str):  # other numbers are keyed with their type
        return value
    if isinstance(value, int | float):
        return type(value), value
    if isinstance(value, dict):
        return frozenset([(key, _identity(item)) for key, item in value.items()])
    if isinstance(value, list):
        return (list, *map(_identity, value))
    return type(value), repr(value)
