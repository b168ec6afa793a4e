"""A digest of the code and data that can be reached from an object, the same in any process."""

import asyncio
import copyreg
import dis
import enum
import functools
import importlib.util
import io
import logging
import os
import re
import sys
import sysconfig
import threading
import weakref
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextvars import ContextVar
from hashlib import blake2b
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

MAX_OBJECTS = 500_000

_LIBRARY_FOLDERS = (sysconfig.get_path("stdlib") + os.sep, str(Path(__file__).parents[2]) + os.sep)
_MAX_PATH_LENGTH = 300
_VARIABLE = re.compile(r"[A-Z][A-Z0-9_]+")
_IMPORT = dis.opmap["IMPORT_NAME"]
# Their state is plumbing, and differs from one process to the next.
_PLUMBING = (
    asyncio.AbstractEventLoop,
    ContextVar,
    Executor,
    io.IOBase,
    logging.Logger,
    threading.Thread,
    type(os.environ),
    weakref.ref,
    weakref.WeakKeyDictionary,
    weakref.WeakSet,
    weakref.WeakValueDictionary,
)
_PLUMBING_PACKAGES = ("opentelemetry", "httpcore", "pydantic_core", "ssl", "typing")
_CLASS_BOOKKEEPING = ("_abc_", "__pydantic_", "__slotnames__", "__firstlineno__", "__signature__")


@functools.cache
def is_library(file: str) -> bool:
    installed = "site-packages" in file or "dist-packages" in file
    return installed or file.startswith((*_LIBRARY_FOLDERS, "<frozen"))


class ObjectDigest:
    def __init__(self, *, only_own: bool = False) -> None:
        self._only_own = only_own
        self.sources: set[Path] = set()
        """The user's Python files in which the code was written."""
        self.paths: set[Path] = set()
        """Files and folders that the data names."""
        self._known: dict[int, tuple[object, bytes]] = {}

    def of(self, value: Any) -> bytes:
        kind = type(value)
        if kind is str:
            self._note_path(value)
            # Text that is the name of an environment variable may be used to read it.
            texts = (value, os.environ.get(value, "")) if _VARIABLE.fullmatch(value) else (value,)
            return _hashed([b"text", *(text.encode(errors="surrogatepass") for text in texts)])
        if value is None or kind in (bool, float, complex):
            return repr(value).encode()
        if kind is int:
            return hex(value).encode()
        if id(value) not in self._known:
            if len(self._known) > MAX_OBJECTS:
                raise OverflowError
            self._known[id(value)] = (value, b"cycle %d" % len(self._known))
            parts = [kind.__qualname__.encode(), *self._parts(value)]
            self._known[id(value)] = (value, _hashed(parts))
        return self._known[id(value)][1]

    def reached(self, value: object) -> bool:
        return id(value) in self._known

    def _all(self, values: Iterable[object]) -> list[bytes]:
        return [self.of(value) for value in list(values)]

    def _parts(self, value: Any) -> list[bytes]:
        kind = type(value)
        if kind in (bytes, bytearray):
            return [bytes(value)]
        if kind in (list, tuple):
            return self._all(value)
        if kind in (dict, MappingProxyType):
            return self._all(part for entry in value.items() for part in entry)
        if kind in (set, frozenset):
            return sorted(self._all(sorted(value, key=repr)))
        if kind is FunctionType:
            return self._all(self._function(value))
        if kind is CodeType:
            fields = (value.co_consts, value.co_names, value.co_varnames, value.co_exceptiontable)
            return [value.co_code, *self._all(fields)]
        if issubclass(kind, type):
            return self._all(self._class(value))
        if issubclass(kind, ModuleType):
            return self._all([value.__name__, self._release(value.__name__)])
        return self._all(self._instance(value))

    def _function(self, function: FunctionType) -> Iterator[object]:
        code = function.__code__
        yield from (function.__name__, function.__defaults__, function.__kwdefaults__)
        yield vars(function)
        for cell in function.__closure__ or ():
            try:
                yield cell.cell_contents
            except ValueError:  # a variable that has no value yet
                yield None
        if is_library(code.co_filename):
            yield from (code.co_qualname, self._release(function.__globals__.get("__name__")))
            return
        self._note_source(code.co_filename)
        yield from (code, function.__doc__)
        codes = list(_nested(code))
        names = sorted({name for inner in codes for name in inner.co_names})
        yield from self._named(function.__globals__, names, set())
        if not self._only_own:  # the first call loads what the function itself imports
            for name in _imported_by(codes):
                self._note_source(_users_file(name))
            imported = {n: sys.modules[n] for n in names if _is_users(sys.modules.get(n))}
            yield from self._named(imported, names, set())
        if "environ" in names or "getenv" in names:
            texts = (text for inner in codes for text in inner.co_consts if isinstance(text, str))
            yield [os.environ.get(text) for text in texts if text.isidentifier()]

    def _named(self, space: dict[str, Any], names: list[str], seen: set[int]) -> Iterator[object]:
        """Yield what code with these names can reach in a module, and in the modules it uses."""
        for name in names:
            if name in space and not name.startswith("__"):
                yield from (name, value := space[name])
                if _is_users(value) and id(value) not in seen:
                    seen.add(id(value))
                    self._note_source(value.__file__)
                    yield from self._named(vars(value), names, seen)

    def _class(self, kind: type) -> Iterator[object]:
        yield kind.__qualname__
        module = sys.modules.get(kind.__module__)
        if module and not _is_users(module) and kind.__module__ != "__main__":
            yield self._release(kind.__module__)
            return
        self._note_source(getattr(module, "__file__", None) or "")
        yield kind.__bases__
        for name, member in list(vars(kind).items()):
            if not name.startswith(_CLASS_BOOKKEEPING) or name == "__pydantic_fields__":
                yield from (name, member)

    def _instance(self, value: Any) -> Iterator[object]:
        kind = type(value)
        yield kind
        if isinstance(value, _PLUMBING) or kind.__module__.startswith(_PLUMBING_PACKAGES):
            return
        if kind is MethodType:
            yield from (value.__func__, value.__self__)
        elif isinstance(value, property):
            yield value.fget
        elif isinstance(value, staticmethod | classmethod):
            yield value.__func__
        elif isinstance(value, enum.Enum):
            yield value.value
        elif isinstance(value, Path):
            self.paths.add(value)
            yield str(value)
        elif not self._only_own or _is_plain_or_users(kind):
            yield from _state(value)

    def _release(self, module_name: str | None) -> object:
        """Identify an installed package by its file, which any reinstall replaces."""
        package = sys.modules.get((module_name or "").partition(".")[0])
        file = getattr(package, "__file__", None)
        return _modified(file) if file and is_library(file) else None

    def _note_source(self, file: str) -> None:
        if file.endswith(".py") and "ipykernel_" not in file:
            self.sources.add(Path(file))

    def _note_path(self, text: str) -> None:
        is_candidate = len(text) < _MAX_PATH_LENGTH and text.startswith(("/", "..", "~/"))
        if is_candidate or text[1:3] == ":\\":
            path = os.path.expanduser(text)  # noqa: PTH111 - these two never raise
            if os.path.isfile(path) and not is_library(path):  # noqa: PTH113
                self.paths.add(Path(path))


def _state(value: Any) -> Iterator[object]:
    """Yield what pickling would keep or, where that is refused, the object's attributes."""
    reduce = copyreg.dispatch_table.get(type(value))
    try:
        reduced = reduce(value) if reduce else value.__reduce_ex__(4)
    except Exception:
        reduced = ()
    if isinstance(reduced, str):
        yield reduced
    else:
        yield from reduced[1:3]
        yield [list(items) for items in reduced[3:5] if items is not None]
    yield getattr(value, "__dict__", None)


def _is_users(value: object) -> bool:
    file = vars(value).get("__file__") if isinstance(value, ModuleType) else None
    return bool(file) and not is_library(str(file))


def _is_plain_or_users(kind: type) -> bool:
    package = kind.__module__.partition(".")[0]
    is_standard = package in sys.stdlib_module_names or package in ("__main__", "numpy", "pandas")
    return is_standard or package not in sys.modules or _is_users(sys.modules.get(kind.__module__))


def _imported_by(codes: list[CodeType]) -> set[str]:
    return {
        instruction.argval.partition(".")[0]
        for code in codes
        if _IMPORT in code.co_code[::2]
        for instruction in dis.get_instructions(code)
        if instruction.opcode == _IMPORT
    }


def _users_file(name: str) -> str:
    """Find a top-level module of the user's without importing it."""
    try:
        spec = importlib.util.find_spec(name)
    except ValueError:  # a relative import, or a module with no source
        return ""
    return spec.origin if spec and spec.origin and not is_library(spec.origin) else ""


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


@functools.cache
def _modified(file: str) -> int:
    return Path(file).stat().st_mtime_ns


def _hashed(parts: list[bytes]) -> bytes:
    return blake2b(
        b"".join(b"%d:%b" % (len(part), part) for part in parts), digest_size=16
    ).digest()
