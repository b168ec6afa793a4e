"""Identifies an agent, and tells what its code can reach."""

import asyncio
import contextlib
import gc
import os
import sys
import threading
import weakref
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any

from evalign.core.files import is_library

_MOST_OBJECTS = 200_000
# Nearly everything in the process can be reached through these.
_NOT_ENTERED = (asyncio.AbstractEventLoop, threading.Thread, FrameType, ModuleType, type)

_labels: dict[int, str] = {}


def address_of(agent: object) -> object:
    """Return plain data that is equal only for the same agent.

    A function or class at the top of a module is known by its name. Lambdas, closures, partials
    and instances share their names, so each is known only as the object that it is.
    """
    if isinstance(agent, MethodType):
        return address_of(agent.__self__), agent.__name__
    module = sys.modules.get(getattr(agent, "__module__", None) or "")
    name = getattr(agent, "__qualname__", "")
    if module and vars(module).get(name) is agent:
        return vars(module).get("__file__") or module.__name__, name
    label = _labels.get(id(agent)) or os.urandom(16).hex()
    if id(agent) not in _labels:
        with contextlib.suppress(TypeError):  # without a weak reference it is new every time
            weakref.finalize(agent, _labels.pop, id(agent), None)
            _labels[id(agent)] = label
    return label


def holds(agent: object, value: object) -> bool:
    """Tell whether the agent's code or data is known to lead to this very object."""
    seen, found = {id(agent)}, [agent]
    for holder in found:
        for part in _parts(holder):
            if part is value:
                return True
            if gc.is_tracked(part) and id(part) not in seen and len(found) < _MOST_OBJECTS:
                seen.add(id(part))
                found.append(part)
    return False


def _parts(holder: Any) -> list[Any]:
    kind = type(holder)
    if kind is FunctionType:
        parts = [holder.__closure__, holder.__defaults__, holder.__kwdefaults__, vars(holder)]
        if is_library(holder.__code__.co_filename):
            return parts
        names = set(_names(holder.__code__))
        named = [holder.__globals__.get(name) for name in names]
        modules = [vars(part) for part in named if type(part) is ModuleType]
        return [*parts, *named, *(module.get(name) for module in modules for name in names)]
    if issubclass(kind, type):
        members = list(vars(holder).values())
        files = (m.__code__.co_filename for m in members if type(m) is FunctionType)
        return [] if all(map(is_library, files)) else [*members, *holder.__bases__]
    return [] if issubclass(kind, _NOT_ENTERED) else gc.get_referents(holder)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
