"""Identifying a function or class by its source code, and by the user's files that it imports."""

import ast
import inspect
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from evalign.core.jsontext import digest


def unwrapped(written: Any) -> Any:
    """Return the function or class behind decorators, partials and callable objects."""
    inner = inspect.unwrap(written)
    if isinstance(inner, partial):
        return unwrapped(inner.func)
    return inner if hasattr(inner, "__qualname__") else type(inner)


def code_digest(written: Any) -> str:
    """The same code gives the same digest in any folder and on any machine."""
    inner = unwrapped(written)
    try:
        texts = _with_imports(Path(inspect.getfile(inner)).resolve())
    except (TypeError, OSError):  # Code without a file, as in a notebook, is never known again.
        return os.urandom(16).hex()
    values = [getattr(written, name, None) for name in ("args", "keywords")]
    with suppress(TypeError, ValueError):
        values += inspect.getclosurevars(inner).nonlocals.values()
    if code := getattr(inner, "__code__", None):
        values += [code.co_firstlineno, code.co_names, *code.co_consts]
    plain = [repr(value) for value in values if _is_constant(value)]
    return digest(sorted(texts.values()), plain)


def _is_constant(value: object) -> bool:
    if isinstance(value, tuple | dict):
        return all(map(_is_constant, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str | int | float)


def _with_imports(first: Path) -> dict[Path, str]:
    """Read a file and what it imports from its own project. Other libraries are left out."""
    root, texts, waiting = first.parent, {}, [first]
    while (root / "__init__.py").is_file():
        root = root.parent
    own = first.relative_to(root).parts[0]
    installed = root.name.endswith("-packages")
    roots = [root] if installed else [root, Path.cwd().resolve()]
    for file in waiting:
        if file in texts:
            continue
        source = file.read_bytes()
        texts[file] = source.decode(errors="replace").replace("\r\n", "\n")
        with suppress(SyntaxError, ValueError):
            for level, parts in _imports(ast.parse(source)):
                if level or not installed or parts[:1] == [own]:
                    folders = list(file.parents)[level - 1 : level] if level else roots
                    waiting += _files(folders, parts)
    return texts


def _imports(tree: ast.AST) -> Iterator[tuple[int, list[str]]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = getattr(node, "module", None) or ""
            for alias in node.names:
                yield getattr(node, "level", 0), f"{package}.{alias.name}".strip(".").split(".")


def _files(folders: list[Path], parts: list[str]) -> list[Path]:
    stems = [folder.joinpath(*parts[: n + 1]) for folder in folders for n in range(len(parts))]
    files = [file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py")]
    return [file for file in files if file.is_file()]
