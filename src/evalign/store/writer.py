"""Commits what async code produces in groups, soon after it arrives."""

import asyncio
from collections.abc import Callable
from typing import Any, Self, TypeVar

from sqlalchemy import Connection

from evalign.store.database import Store

T = TypeVar("T")
Groups = dict[Callable[[Connection, list[Any]], None], list[Any]]

_GATHER_SECONDS = 0.05
_MOST_WAITING = 2000


class GroupWriter:
    """All that was queued together is committed together, in one transaction."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._groups: Groups = {}
        self._waiting = 0
        self._task: asyncio.Task[None] | None = None
        self._hurry = asyncio.Event()
        self._taken = asyncio.Event()
        self._failure: Exception | None = None
        self._after_commit: list[Callable[[], None]] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.flush()

    def queue(self, write: Callable[[Connection, list[T]], None], item: T) -> None:
        """Have `write` called soon with this item and all others queued for it."""
        self._groups.setdefault(write, []).append(item)
        self._waiting += 1
        if self._task is None and self._failure is None:
            self._task = asyncio.create_task(self._commit_while_any())

    def after_commit(self, action: Callable[[], None]) -> None:
        """Call `action` once everything queued so far is committed."""
        self._after_commit.append(action)

    async def room(self) -> None:
        """Wait while the database lags, so that memory stays bounded. Raise if it has failed."""
        while self._waiting > _MOST_WAITING and self._failure is None:
            self._hurry.set()
            self._taken.clear()
            await self._taken.wait()
        if self._failure:
            raise self._failure

    async def flush(self) -> None:
        if self._task:
            self._hurry.set()
            await asyncio.shield(self._task)
        if self._failure:
            raise self._failure

    async def _commit_while_any(self) -> None:
        try:
            while self._groups:
                timer = asyncio.get_running_loop().call_later(_GATHER_SECONDS, self._hurry.set)
                await self._hurry.wait()
                timer.cancel()
                self._hurry.clear()
                groups, self._groups, self._waiting = self._groups, {}, 0
                actions, self._after_commit = self._after_commit, []
                self._taken.set()
                await self._store.writing(_write_groups, groups)
                for action in actions:
                    action()
        except Exception as error:
            self._failure = error
        finally:
            self._task = None
            self._taken.set()


def _write_groups(connection: Connection, groups: Groups) -> None:
    for write, items in groups.items():
        write(connection, items)
