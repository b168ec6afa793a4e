"""Turns an `eval` condition into a function. The output becomes its argument, never its source."""

import ast
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from evalign.cases.keys import MISSING, KeyPath, look_up
from evalign.core.errors import InputError

_TOKEN = re.compile(
    r"\{\{|\}\}|\{0?(?P<path>(?:\.[A-Za-z_]\w*|\[[^\]{}]+\])*)"
    r"(?:!(?P<conversion>[rsa]))?(?::(?P<style>[-+<>^,]?\d{0,3}(?:\.\d{1,2})?[a-zA-Z%]?))?\}"
)
_MARK = re.compile(r"_evalign_(\d+)_")
_CONVERSIONS = {"r": repr, "s": str, "a": ascii}
_LONGEST_LITERAL = 1 << 20


@dataclass(frozen=True, slots=True)
class Placeholder:
    path: KeyPath
    conversion: str | None
    style: str
    quoted: bool

    def fill(self, out: Any) -> Any:
        value = look_up(out, self.path) if self.path else out
        if value is MISSING:
            raise KeyError(self.path)
        if self.conversion:
            value = _CONVERSIONS[self.conversion](value)
        if self.quoted or self.style:
            value = format(value, self.style)
        return _literal(value) if isinstance(value, str) and not self.quoted else value


@dataclass(frozen=True, slots=True)
class Program:
    source: str
    """Defines `measure(out, *placeholders)`."""
    placeholders: tuple[Placeholder, ...]
    reads_out: bool

    def arguments(self, values: Sequence[Any]) -> list[list[Any]]:
        """Return a column for each parameter."""
        outs = list(values) if self.reads_out else [None] * len(values)
        return [outs, *(list(map(each.fill, values)) for each in self.placeholders)]


def _parse(source: str, mode: str) -> Any:
    with warnings.catch_warnings(action="ignore"):  # such as '\d' outside a raw string
        return ast.parse(source, mode=mode)


def _literal(text: str) -> Any:
    if len(text) > _LONGEST_LITERAL:
        return text
    try:
        return ast.literal_eval(_parse(text.strip(), "eval"))
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        return text


@lru_cache(1024)
def compile_program(text: str) -> Program:
    found: list[re.Match[str]] = []

    def mark(token: re.Match[str]) -> str:
        if token[0] in ("{{", "}}"):
            return token[0][0]
        found.append(token)
        return f"_evalign_{len(found) - 1}_"

    try:
        marked = _TOKEN.sub(mark, text).strip()
        binder = _Binder(found)
        body = binder.visit(_parse(marked, "exec")).body
        if not _return_last(body):
            raise InputError("the last line must be an expression, such as {0} < 5.")
        names = ", ".join(("out", *binder.names.values()))
        function = ast.parse(f"def measure({names}): pass")
        function.body[0].body = body  # type: ignore[attr-defined]
        source = ast.unparse(ast.fix_missing_locations(function))
        with warnings.catch_warnings(action="ignore"):
            compile(source, "eval", "exec")  # finds what parsing lets by; nothing is run here
    except SyntaxError as error:
        raise InputError(
            f"this is not valid Python: {error.msg} (line {error.lineno} of the expression). "
            "{} and {0} stand for the output; write {{ and }} for braces."
        ) from None
    except (MemoryError, RecursionError):
        raise InputError("this expression is nested too deeply. Simplify it.") from None
    return Program(source, tuple(binder.names), reads_out="out" in text)


def _return_last(body: list[ast.stmt]) -> bool:
    last = body[-1] if body else None
    if isinstance(last, ast.Expr | ast.Assign | ast.Return):
        body[-1] = ast.Return(last.value)
        return True
    branches: list[list[ast.stmt]] = []
    if isinstance(last, ast.If):
        branches = [last.body, last.orelse]
    elif isinstance(last, ast.Try):
        branches = [last.orelse or last.body, *(handler.body for handler in last.handlers)]
    return sum(map(_return_last, branches)) > 0


class _Binder(ast.NodeTransformer):
    """Replaces each mark, bare or inside a string, with a parameter."""

    def __init__(self, tokens: list[re.Match[str]]) -> None:
        self._tokens = tokens
        self.names: dict[Placeholder, str] = {}

    def _parameter(self, number: str, *, quoted: bool) -> ast.Name:
        token = self._tokens[int(number)]
        path = tuple("".join(pair) for pair in re.findall(r"\.(\w+)|\[(.+?)\]", token["path"]))
        placeholder = Placeholder(path, token["conversion"], token["style"] or "", quoted)
        return ast.Name(self.names.setdefault(placeholder, f"_value{len(self.names)}"), ast.Load())

    def visit_Name(self, node: ast.Name) -> ast.expr:
        mark = _MARK.fullmatch(node.id)
        return self._parameter(mark[1], quoted=False) if mark else node

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if not isinstance(node.value, str) or not _MARK.search(node.value):
            return node
        return ast.JoinedStr(
            [
                ast.FormattedValue(self._parameter(piece, quoted=True), -1, None)
                if position % 2
                else ast.Constant(piece)
                for position, piece in enumerate(_MARK.split(node.value))
            ]
        )

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        parts = [self.visit(part) for part in node.values]
        nested = (part.values if isinstance(part, ast.JoinedStr) else [part] for part in parts)
        return ast.JoinedStr([piece for pieces in nested for piece in pieces])
