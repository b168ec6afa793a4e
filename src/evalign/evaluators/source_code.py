"""Identifying the code of a Python evaluator, so that a change to it is noticed."""

import ast
import importlib.util
import inspect
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from operator import attrgetter
from pathlib import Path
from types import FunctionType, MethodType
from typing import Any

from evalign.core import IMPORTED_AT
from evalign.core.files import is_library
from evalign.core.jsontext import digest

_PLAIN = (str, bytes, int, float, type(None))
_MOST_DEPTH = 20


def unwrapped(written: Any) -> Any:
    """Return the function or class behind decorators, partials and callable objects."""
    inner = inspect.unwrap(written)
    if isinstance(inner, partial):
        return unwrapped(inner.func)
    return inner if hasattr(inner, "__qualname__") else type(inner)


def identify(written: Any, reference: str | None = None) -> tuple[str, str]:
    """Return where a function or class is, as MODULE:ATTR, and a digest of its code.

    The same code gives the same digest in any folder and on any machine. Code that cannot be
    known again gets a new digest every time.

    Args:
        written: A class, or anything that can be called.
        reference: The MODULE:ATTR from which it has just been loaded, if it was.
    """
    inner, is_class = unwrapped(written), inspect.isclass(written)
    source = f"{inner.__module__}:{inner.__qualname__}"
    # A class is identified while it is being defined, before its module has it.
    is_named = "<locals>" not in source if is_class else _is_found_at(source, written)
    found = _Contents()
    place = found.of_code(inner)
    own_files = set(found.files)
    state: list[object]
    if is_named:
        state = [place]
    elif reference:
        # What it holds need not all be readable, since the files of its module decide that.
        module, _, attribute = (source := reference).partition(":")
        state = [attribute, place, found.of_code(sys.modules[module])]
        state.append(_Contents().of(written))
    else:
        state = [found.of(written), found.of(written.evaluate) if is_class else None]
        if "<" not in source:  # A config must not take it for the function behind it.
            source += f".<{type(written).__name__}>"
    files = own_files | {file for file in found.files if not is_library(str(file))}
    try:
        texts = {file: text for each in files for file, text in _with_imports(each).items()}
        # After an edit, a notebook still holds the code that it imported earlier.
        if not (reference or is_class) and any(f.stat().st_mtime > IMPORTED_AT for f in texts):
            found.is_known = False
    except OSError:  # It has no file, as in a notebook.
        return source, os.urandom(16).hex()
    return source, digest(sorted(texts.values()), state) if found.is_known else os.urandom(16).hex()


def _is_found_at(source: str, written: Any) -> bool:
    module, _, attribute = source.partition(":")
    try:
        return attrgetter(attribute)(sys.modules[module]) is written
    except (KeyError, AttributeError):
        return False


class _Contents:
    """Writes what a closure, partial or object holds as plain data, and collects its files."""

    def __init__(self) -> None:
        self.files: set[Path] = set()
        self.is_known = True

    def of_code(self, code: Any) -> str:
        try:
            self.files.add(Path(inspect.getfile(code)).resolve())
        except (TypeError, OSError):
            self.is_known = False
        line = code.__code__.co_firstlineno if isinstance(code, FunctionType) else ""
        return f"{getattr(code, '__qualname__', '')}:{line}"

    def of(self, value: Any, depth: int = 0) -> object:
        if isinstance(value, _PLAIN):
            return repr(value)
        if inspect.isclass(value):
            return self.of_code(value)
        parts = self._parts(value) if self.is_known and depth < _MOST_DEPTH else None
        if parts is None:
            self.is_known = False
            return None
        return [type(value).__name__, *(self.of(part, depth + 1) for part in parts)]

    def _parts(self, value: Any) -> list[Any] | None:
        """Return None for a value whose content cannot be read, such as a client or a model."""
        if type(value) in (list, tuple, dict, set, frozenset):
            items = value.items() if isinstance(value, dict) else value
            return sorted(items, key=repr) if isinstance(value, set | frozenset) else list(items)
        if isinstance(value, partial):
            return [value.func, value.args, value.keywords]
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, FunctionType):
            code, cells = value.__code__, value.__closure__ or ()
            constants = [each for each in code.co_consts if isinstance(each, _PLAIN)]
            is_lambda = code.co_name == "<lambda>"  # Two of them can share a line.
            body = (code.co_code, code.co_names, constants) if is_lambda else None
            with suppress(ValueError):  # A variable of the closure has no value yet.
                held = [cell.cell_contents for cell in cells]
                return [self.of_code(value), body, value.__defaults__, value.__kwdefaults__, held]
            return None
        bases = type(value).__mro__[:-1]
        if bases and all(_is_users(base) and "__slots__" not in vars(base) for base in bases):
            return [type(value), vars(value)]
        return None


def _is_users(kind: type) -> bool:
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return bool(file and not is_library(file))


def _with_imports(first: Path) -> dict[Path, str]:
    """Read a file and the user's files that it imports. Installed libraries are left out."""
    root, texts, waiting = first.parent, {}, [first]
    while (root / "__init__.py").is_file():
        root = root.parent
    own, installed = first.relative_to(root).parts[0], is_library(str(first))
    for file in waiting:
        if file in texts:
            continue
        source = file.read_bytes()
        texts[file] = source.decode(errors="replace").replace("\r\n", "\n")
        with suppress(SyntaxError, ValueError):
            for level, parts in _imports(ast.parse(source)):
                if level:
                    waiting += _files(list(file.parents)[level - 1 : level], parts)
                elif not installed:
                    waiting += _files([root, Path.cwd().resolve(), *_homes_of(parts[0])], parts)
                elif parts[0] == own:
                    waiting += _files([root], parts)
    return texts


def _homes_of(name: str) -> list[Path]:
    """Find the user's folders from which Python takes a top-level module, without importing it."""
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    places = spec.submodule_search_locations or [(spec.has_location and spec.origin) or ""]
    return [
        Path(each).resolve().parent for each in places if each and not is_library(each + os.sep)
    ]


def _imports(tree: ast.AST) -> Iterator[tuple[int, list[str]]]:
    for node in ast.walk(tree):
        match node:
            case ast.Import() | ast.ImportFrom():
                package = getattr(node, "module", None) or ""
                for alias in node.names:
                    yield getattr(node, "level", 0), f"{package}.{alias.name}".strip(".").split(".")
            case ast.Call(
                ast.Name("import_module" | "__import__") | ast.Attribute(attr="import_module"),
                [ast.Constant(str(name)), *_],
            ) if plain := name.lstrip("."):
                yield len(name) - len(plain), plain.split(".")


def _files(folders: list[Path], parts: list[str]) -> list[Path]:
    stems = [folder.joinpath(*parts[: n + 1]) for folder in folders for n in range(len(parts))]
    files = [file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py")]
    return [file for file in files if file.is_file()]
