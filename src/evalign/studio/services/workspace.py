"""What the studio's services share: the store, the runner and a cache."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from evalign.store.database import Store
from evalign.studio.services.execution import Runner

T = TypeVar("T")

_REMEMBERED = 48


@dataclass
class _CacheEntry:
    version: object = field(default_factory=object)
    value: Any = None
    turn: threading.Lock = field(default_factory=threading.Lock)


class Workspace:
    """The store, the runner of its runs, and a cache of results computed from whole columns."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.runner = Runner(store)
        self._remembered: OrderedDict[Hashable, _CacheEntry] = OrderedDict()
        self._lock = threading.Lock()

    def remember(self, subject: Hashable, version: object, compute: Callable[[], T]) -> T:
        """Compute something once for each version of it, also if several ask at once."""
        with self._lock:
            kept = self._remembered.setdefault(subject, _CacheEntry())
            self._remembered.move_to_end(subject)
            if len(self._remembered) > _REMEMBERED:
                self._remembered.popitem(last=False)
        with kept.turn:
            if kept.version != version:
                kept.value, kept.version = compute(), version
            value: T = kept.value
            return value
