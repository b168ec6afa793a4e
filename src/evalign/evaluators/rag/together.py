"""Making several calls of one row side by side."""

import asyncio
from collections.abc import Awaitable, Iterable

from evalign.core.errors import MeasurementError
from evalign.evaluators.base import T


async def together(work: Iterable[Awaitable[T]]) -> list[T]:
    """Let all finish before a failure is raised, so that no paid call goes unrecorded."""
    pending = list(work)
    if len(pending) == 1:
        return [await pending[0]]
    results = await asyncio.gather(*pending, return_exceptions=True)
    failures = [result for result in results if isinstance(result, BaseException)]
    if failures:
        raise min(failures, key=lambda failure: isinstance(failure, MeasurementError))
    return [result for result in results if not isinstance(result, BaseException)]
