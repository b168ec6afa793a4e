"""Retrieved passages, from the many ways in which a list ends up in a cell."""

import ast
import json
import re
from typing import Any

from evalign.core.errors import InputError, MeasurementError
from evalign.core.jsontext import as_text
from evalign.core.text import shorten
from evalign.tables.table import plain

_TEXT_KEYS = (
    *("page_content", "pageContent", "text", "content", "document.content"),
    *("passage", "chunk", "context", "document", "body", "snippet"),
)
_STRING = r"""(?:'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")"""
_STRINGS = re.compile(f"({_STRING})", re.DOTALL)
_ESCAPE = re.compile(r"""(\\[\\'"abfnrtv]|\\x\w\w|\\u\w{4}|\\U\w{8})|[\\\n\r\0]""")
_OPENING = re.compile(
    r"""(?:array\()?[\[(][\[\s]*(?:(?:None|null|nan),?\s*)*"""
    r"""(?:u?['"]|\{\s*['"]|(?:Document|np\.str_|array|list)\(|\]\Z|\],\s*(?:dtype|\[))"""
)
_CLOSING = re.compile(r"""['"})][\s,]*\]+\Z""")
_WORDS = r"None|nan|\.\.\."
_NO_COMMA = re.compile(rf"([\])}}]|{_WORDS})(?=\s+[\[{{\w.])")
_NOT_A_LIST = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)


def read_passages(value: object) -> list[str]:
    """Return the passages in a list, in the text of a list, or in one plain passage."""
    try:
        if isinstance(value, str):
            items = _parse(value)
            if items is None:
                _refuse_if_broken(value.strip())
            value = [value] if items is None else items
        passages = _flatten(plain(value, "The list of passages"))
    except InputError as error:
        raise MeasurementError("bad_input", str(error)) from None
    # A list that was saved as text, read back as one passage and saved again.
    inner = [_parse(passage) for passage in passages]
    if passages and all(
        items is not None and all(isinstance(i, str) for i in items) for items in inner
    ):
        return read_passages(inner)
    return passages


def _flatten(value: Any) -> list[str]:
    if isinstance(value, list):
        return [passage for item in value for passage in _flatten(item)]
    if isinstance(value, dict):
        for key in _TEXT_KEYS:
            if isinstance(value.get(key), str | dict | list):
                return _flatten(value[key])
    text = as_text(value)
    return [text] if text.strip() else []


def _parse(text: str) -> list[Any] | None:
    """Return the items of JSON, Python or NumPy list text, or None for any other text."""
    text = text.strip()
    if not _OPENING.match(text):
        return None
    try:
        items = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        source = _python_source(text)
        try:
            items = _literal(ast.parse(source, mode="eval").body)
        except _NOT_A_LIST:
            return None
    return items if isinstance(items, list) else None


def _python_source(text: str) -> str:
    """Put in the commas that NumPy leaves out: Python would join the neighbouring strings."""
    pieces = _STRINGS.split(text)
    for index in range(1, len(pieces), 2):
        pieces[index] = _ESCAPE.sub(lambda m: m[1] or repr(m[0])[1:-1], pieces[index])
    for index in range(0, len(pieces), 2):
        gap = pieces[index]
        follows_string = index > 0 and re.match(rf"\s*\Z|\s+(?:{_WORDS})", gap)
        precedes_string = index < len(pieces) - 1 and re.search(rf"(?:{_WORDS}|\}})\s+\Z", gap)
        gap = _NO_COMMA.sub(r"\1,", gap)
        pieces[index] = f"{',' if follows_string else ''}{gap}{',' if precedes_string else ''}"
    return "".join(pieces)


def _literal(node: ast.expr | None) -> Any:
    """Read data out of a syntax tree. Nothing is ever run."""
    match node:
        case ast.Constant(value=value) if value is ...:
            raise MeasurementError(
                "bad_input",
                "The list of passages was shortened with '...' when it was saved, so some are "
                "missing. Save it as JSON, or call .tolist() on the array first.",
            )
        case ast.Constant(value=value):
            return value
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_literal(item) for item in items]
        case ast.Name(id="nan" | "null"):
            return None
        case ast.Dict(keys=keys, values=values):
            return _fields({_literal(key): value for key, value in zip(keys, values, strict=True)})
        case ast.Call(func=ast.Name(id="Document"), args=[], keywords=keywords):
            return _fields({keyword.arg: keyword.value for keyword in keywords})
        case ast.Call(func=ast.Name(id="array" | "list") | ast.Attribute(attr="str_"), args=[item]):
            return _literal(item)
        case ast.UnaryOp():
            return ast.literal_eval(node)
    raise ValueError


def _fields(nodes: dict[Any, ast.expr]) -> dict[Any, Any]:
    """Read only a document's text, where it has one: its metadata may hold any object."""
    keys = [key for key in _TEXT_KEYS if key in nodes] or list(nodes)
    return {key: _literal(nodes[key]) for key in keys}


def _refuse_if_broken(text: str) -> None:
    """Text that opens like a list is a passage only if it closes that bracket and goes on."""
    if not text.startswith("[") or not _OPENING.match(text):
        return
    if text.count("]") < text.count("[") or _CLOSING.search(text):
        raise MeasurementError(
            "bad_input",
            f"The passages look like a list that is cut off or wrongly quoted: {shorten(text, 60)} "
            "Save them as a JSON list.",
        )
