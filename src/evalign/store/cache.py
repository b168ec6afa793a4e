"""The call cache that providers use, kept in the store."""

import asyncio
import sqlite3
from collections.abc import Sequence
from functools import partial
from typing import Self

from sqlalchemy import PoolProxiedConnection

from evalign.providers.calls import Call
from evalign.store.calls import has_call, newest_calls, save_calls, save_vectors, stored_vectors
from evalign.store.database import Store
from evalign.store.writer import GroupWriter


class StoredCalls:
    """Lookups that wait together share one query. A run's other writes can join `writer`."""

    def __init__(self, store: Store) -> None:
        self.writer = GroupWriter(store)
        self._store = store
        self._uncommitted: dict[str, Call] = {}
        self._asked: list[tuple[str, asyncio.Future[Call | None]]] = []
        self._lookups: asyncio.Task[None] | None = None
        self._probe: PoolProxiedConnection | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        if self._lookups:
            self._lookups.cancel()
        if self._probe:
            self._probe.close()
            self._probe = None
        await self.writer.flush()

    async def get(self, key: str) -> Call | None:
        if call := self._uncommitted.get(key):
            return call
        if self._store.is_embedded and self._is_absent(key):
            return None
        answer = asyncio.get_running_loop().create_future()
        self._asked.append((key, answer))
        if self._lookups is None:
            self._lookups = asyncio.create_task(self._look_up_while_asked())
        found: Call | None = await answer
        if found:
            self.writer.claim(key, "call")
        return found

    def put(self, call: Call) -> None:
        self._uncommitted[call.key] = call
        self.writer.queue(save_calls, call)
        self.writer.claim(call.key, "call")
        self.writer.after_commit(partial(self._forget, call.key))

    async def get_vectors(self, keys: Sequence[str]) -> dict[str, bytes]:
        found = await self._store.reading(stored_vectors, list(keys))
        for key in found:
            self.writer.claim(key, "vector")
        return found

    def put_vectors(self, vectors: dict[str, bytes]) -> None:
        for entry in vectors.items():
            self.writer.queue(save_vectors, entry)
            self.writer.claim(entry[0], "vector")

    def _is_absent(self, key: str) -> bool:
        """A read of the embedded store never waits, and takes far less than a thread would."""
        if self._probe is None:
            self._probe = self._store.engine.raw_connection()
        try:
            return not has_call(self._probe, key)
        except sqlite3.Error:
            return False  # The full lookup reports it.

    def _forget(self, key: str) -> None:
        self._uncommitted.pop(key, None)

    async def _look_up_while_asked(self) -> None:
        while self._asked:
            asked, self._asked = self._asked, []
            try:
                found = await self._store.reading(newest_calls, [key for key, _ in asked])
            except Exception as error:
                for _, answer in asked:
                    if not answer.done():
                        answer.set_exception(error)
            else:
                for key, answer in asked:
                    if not answer.done():
                        answer.set_result(found.get(key))
        self._lookups = None
