"""What all operations share: the workspace, bounded inputs and two more ways to be refused."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from sqlalchemy.exc import IntegrityError

from evalign.api.workspace.execution import Runner
from evalign.core.errors import InputError
from evalign.evaluators.spec_types import MAX_NAME_LENGTH
from evalign.store.database import Store

T = TypeVar("T")

LARGEST_ID = 2**31 - 1
_REMEMBERED = 48


class NotFoundError(InputError):
    def __init__(self, what: str) -> None:
        super().__init__(f"There is no such {what}. It may have been deleted.")


class ConflictError(InputError):
    """Someone else got there first. `current` is what they left, so that nothing is lost."""

    def __init__(self, message: str, current: object = None) -> None:
        super().__init__(message)
        self.current = current


@dataclass
class _Kept:
    version: object = field(default_factory=object)
    value: Any = None
    turn: threading.Lock = field(default_factory=threading.Lock)


class Workspace:
    """One store, the runs that work on it, and whole-column results worth keeping at hand."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.runner = Runner(store)
        self._remembered: OrderedDict[Hashable, _Kept] = OrderedDict()
        self._lock = threading.Lock()

    def remember(self, subject: Hashable, version: object, compute: Callable[[], T]) -> T:
        """Compute something once for each version of it, also if several ask at once."""
        with self._lock:
            kept = self._remembered.setdefault(subject, _Kept())
            self._remembered.move_to_end(subject)
            if len(self._remembered) > _REMEMBERED:
                self._remembered.popitem(last=False)
        with kept.turn:
            if kept.version != version:
                kept.value, kept.version = compute(), version
            value: T = kept.value
            return value


def _one_line(name: str) -> str:
    name = " ".join(name.split())
    if not name or any(ord(letter) < 32 for letter in name):
        raise ValueError("write one line of text")
    return name


Id = Annotated[int, Field(ge=1, le=LARGEST_ID)]
Count = Annotated[int, Field(ge=0, le=LARGEST_ID)]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH), AfterValidator(_one_line)]


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Named(Input):
    name: Name


class Slice(Input):
    offset: Count = 0
    limit: Annotated[int, Field(ge=1, le=500)] = 50


def found(value: T | None, what: str) -> T:
    if value is None:
        raise NotFoundError(what)
    return value


@contextmanager
def unique_name(what: str, name: str) -> Iterator[None]:
    try:
        yield
    except IntegrityError:
        raise ConflictError(f"There is already {what} named '{name}'. Choose another.") from None
