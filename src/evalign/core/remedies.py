"""Naming options and remedies in messages, in the words of the interface that is in use.

Code below the interfaces knows an option by its keyword in Python. The command line shows it as a
flag, and the studio as a field of a form.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import ClassVar


class Wording:
    """The words of the Python library. Other interfaces override them."""

    interface: ClassVar[str] = "library"
    """A run records this name, so that a worker can use the same words."""
    remedies: ClassVar[Mapping[str, str]] = {}
    """Replacements for whole remedies, by kind. Facts are filled in with `str.format`."""

    def option(self, name: str, value: object) -> str:
        return f"`{name}`" if value is None else f"`{name}={value!r}`"


_WORDING: ContextVar[Wording] = ContextVar("wording", default=Wording())  # noqa: B039


def option(name: str, value: object = None) -> str:
    """Return how the user would write this option, with `value` as an example if it is given."""
    return _WORDING.get().option(name, value)


def current_interface() -> str:
    return _WORDING.get().interface


def remedy(kind: str, usual: str, **facts: object) -> str:
    """Return the `usual` advice, unless the interface has its own for this kind of problem."""
    own = _WORDING.get().remedies.get(kind)
    return usual if own is None else own.format(**facts)


@contextmanager
def worded_by(wording: Wording) -> Iterator[None]:
    """Use these words in the block, and in the tasks and worker threads that it starts."""
    token = _WORDING.set(wording)
    try:
        yield
    finally:
        _WORDING.reset(token)
