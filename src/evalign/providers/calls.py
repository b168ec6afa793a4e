"""The record of one model call, and the cache that keeps such records."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True, slots=True)
class Prompt:
    """`system` is the text that all rows share; it goes first, for providers' caches."""

    system: str
    user: str


@dataclass(slots=True, kw_only=True)
class Call:
    """One answered request: all that is needed to inspect it or to use it again."""

    key: str
    model: str
    prompt: Prompt
    reply: str
    """The reply's text, as the model wrote it."""
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    """US dollars; None when the price is unknown."""
    cached: bool = False
    """True when this run did not pay for it."""


class CallCache(Protocol):
    async def get(self, key: str) -> Call | None: ...

    def put(self, call: Call) -> None:
        """Keep a call. It returns at once; the write follows within a quarter of a second."""

    async def get_vectors(self, keys: Sequence[str]) -> dict[str, bytes]: ...

    def put_vectors(self, vectors: dict[str, bytes]) -> None: ...
