"""Embeddings from an OpenAI-compatible server."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalign.providers.channel import Channel
from evalign.providers.wire import Tokens
from evalign.providers.wire.openai import tokens_of

WINDOW_BYTES = 6000
"""Under 8,192 tokens in any text, and in prose under the 2,048 at which some servers cut."""


@dataclass(slots=True)
class _Embedded:
    vectors: NDArray[np.float32]
    tokens: Tokens | None


class HostedEncoder:
    def __init__(self, channel: Channel) -> None:
        self._channel, self._url = channel, channel.url("/embeddings")
        self.identity = channel.endpoint.identity
        self.batch_size = channel.endpoint.service.embedding_batch
        limits = channel.endpoint.limits
        self._window = (limits and limits.context_tokens) or WINDOW_BYTES

    async def encode(self, texts: list[str]) -> NDArray[np.float32]:
        windows = [_windows(text, self._window) for text in texts]
        pieces = [piece for of_text in windows for piece in of_text]
        starts = range(0, len(pieces), self.batch_size)
        vectors = np.concatenate(
            [await self._request(pieces[start : start + self.batch_size]) for start in starts]
        )
        weights = np.array([[len(piece)] for piece in pieces], np.float32)
        firsts = np.cumsum([0, *map(len, windows[:-1])])
        return np.add.reduceat(vectors * weights, firsts)

    async def _request(self, pieces: list[str]) -> NDArray[np.float32]:
        body = {"model": self._channel.endpoint.model, "input": pieces}
        read = partial(_read, len(pieces))
        answer = await self._channel.send(self._url, body, read, 0, urgent=False)
        self._channel.limiter.widen(answer.ticket)
        return answer.content.vectors


def _windows(text: str, most_bytes: int) -> list[str]:
    size = len(text.encode(errors="replace"))
    if size <= most_bytes or len(text) == 1:
        return [text or " "]  # Servers refuse empty text.
    middle = len(text) // 2
    space = text.find(" ", middle, middle + min(100, middle // 2))
    cut = space if space > 0 else middle
    return _windows(text[:cut], most_bytes) + _windows(text[cut:], most_bytes)


def _read(expected: int, body: Any) -> _Embedded:
    # Gemini leaves out an index of 0.
    by_index = {item.get("index", place): item for place, item in enumerate(body["data"])}
    vectors = np.array([by_index[index]["embedding"] for index in range(expected)], np.float32)
    if vectors.ndim != 2:
        raise ValueError("not vectors")
    return _Embedded(vectors, tokens_of(body.get("usage")))
