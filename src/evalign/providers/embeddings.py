"""Texts to unit vectors: batched, cached, and shared between concurrent callers."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from evalign.core.errors import MeasurementError
from evalign.core.jsontext import digest
from evalign.providers.context import RunContext

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]

MAX_BATCH_CHARACTERS = 200_000
"""Keeps a request under providers' limit on its total tokens, in any script."""

_TEXT_FAULTS = ("too_long", "filtered", "rejected", "unreadable")


class Encoder(Protocol):
    identity: str
    batch_size: int

    async def encode(self, texts: list[str]) -> "Vectors":
        """Return one vector of any length for each text."""


class Embedder:
    def __init__(self, name: str, encoder: Encoder, run: RunContext) -> None:
        self.name, self.identity = name, encoder.identity
        self._encoder, self._run = encoder, run
        self._in_progress: dict[str, asyncio.Future[bytes | Exception]] = {}
        self._queued: dict[str, str] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def embed(self, texts: Sequence[str]) -> "Vectors":
        """Return one row of length 1 for each text."""
        import numpy as np

        keys = [digest(self.identity, text) for text in texts]
        loop = asyncio.get_running_loop()
        for key, text in zip(keys, texts, strict=True):
            if key not in self._in_progress:
                if not self._queued:  # The task runs after other ready callers add theirs.
                    task = loop.create_task(self._encode_queued())
                    self._tasks.add(task)
                    task.add_done_callback(self._tasks.discard)
                self._in_progress[key], self._queued[key] = loop.create_future(), text
        rows = []
        for future in [self._in_progress[key] for key in keys]:
            row = future.result() if future.done() else await asyncio.shield(future)
            if isinstance(row, Exception):
                raise row
            rows.append(np.frombuffer(row, np.float32))
        return np.stack(rows) if rows else np.empty((0, 0), np.float32)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _encode_queued(self) -> None:
        wanted, self._queued = self._queued, {}
        renewed = self._run.renewed
        try:
            reusable = [key for key in wanted if renewed is None or key in renewed]
            for key, row in (await self._run.cache.get_vectors(reusable)).items():
                self._in_progress.pop(key).set_result(row)
                del wanted[key]
        except Exception as error:  # Handed to the callers, who would otherwise wait for ever.
            self._fail(wanted, error)
        else:
            await asyncio.gather(*map(self._compute, _batches(wanted, self._encoder.batch_size)))

    async def _compute(self, batch: dict[str, str]) -> None:
        try:
            rows = _unit_rows(await self._encoder.encode(list(batch.values())))
            vectors = dict(zip(batch, rows, strict=True))
            self._run.cache.put_vectors(vectors)
        except Exception as error:
            blames_a_text = isinstance(error, MeasurementError) and error.kind in _TEXT_FAULTS
            if blames_a_text and len(batch) > 1:  # Halve it, so that one text fails alone.
                await asyncio.gather(*map(self._compute, _batches(batch, (len(batch) + 1) // 2)))
            else:
                self._fail(batch, error)
            return
        if self._run.renewed is not None:
            self._run.renewed.update(vectors)
        for key, row in vectors.items():
            self._in_progress.pop(key).set_result(row)

    def _fail(self, batch: dict[str, str], error: Exception) -> None:
        for key in batch:
            self._in_progress.pop(key).set_result(error)


def _batches(texts: dict[str, str], size: int) -> list[dict[str, str]]:
    batches: list[dict[str, str]] = []
    characters = 0
    for key, text in texts.items():
        characters += len(text)
        if not batches or len(batches[-1]) >= size or characters > MAX_BATCH_CHARACTERS:
            batches.append({})
            characters = len(text)
        batches[-1][key] = text
    return batches


def _unit_rows(vectors: "Vectors") -> list[bytes]:
    import numpy as np

    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if not (np.isfinite(lengths).all() and lengths.all()):
        raise MeasurementError("unreadable", "The embedding model gave a vector with no direction.")
    return [row.tobytes() for row in (vectors / lengths).astype(np.float32)]
