"""Writing a table in the format that its suffix names."""

import math
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from evalign.core.errors import InputError
from evalign.core.files import check_writable, replacing
from evalign.core.jsontext import as_text, to_json
from evalign.tables.columns import unique_names
from evalign.tables.formulas import guard
from evalign.tables.parquet import require_pyarrow, write_parquet
from evalign.tables.quotes import quote

Rows = Iterable[Sequence[Any]]

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "tsv": "text/tab-separated-values; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "json": "application/json",
    "jsonl": "application/x-ndjson",
    "parquet": "application/vnd.apache.parquet",
}
_BINARY = ("xlsx", "parquet")
_CHUNK = 1 << 16
_NEEDS_QUOTES = re.compile(r'[",;\t|]')


def write_table(path: Path | str, columns: Sequence[str], rows: Rows) -> None:
    """Write row by row. A file that is already there stays as it is unless all goes well."""
    path = Path(path)
    kind = _checked_format(path.suffix, str(path))
    with replacing(path) as scratch:
        if kind in _BINARY:
            _write_binary(kind, scratch, columns, rows)
        else:
            with scratch.open("wb") as file:
                file.writelines(_text_chunks(kind, columns, rows))


def check_output(path: Path | str) -> None:
    """Find out before the work starts whether `write_table` could write here."""
    path = Path(path)
    _checked_format(path.suffix, str(path))
    check_writable(path)


def stream_table(format: str, columns: Sequence[str], rows: Rows) -> Iterator[bytes]:  # noqa: A002
    """Return a file's bytes in pieces, for a download. A bad format is refused at once."""
    kind = _checked_format(format, f"'{format}'")
    return (_binary_chunks if kind in _BINARY else _text_chunks)(kind, columns, rows)


def _checked_format(suffix: str, place: str) -> str:
    kind = suffix.lower().removeprefix(".")
    if kind not in MEDIA_TYPES:
        suffixes = ", ".join(f".{known}" for known in MEDIA_TYPES)
        raise InputError(f"{place}: not a format that can be written. Use one of {suffixes}.")
    if kind == "parquet":
        require_pyarrow()
    return kind


def _write_binary(kind: str, path: Path, columns: Sequence[str], rows: Rows) -> None:
    if kind == "parquet":
        write_parquet(path, unique_names(columns), _without_nan(rows))
    else:
        from evalign.tables.xlsx_writing import write_xlsx

        write_xlsx(path, columns, _without_nan(rows))


def _binary_chunks(kind: str, columns: Sequence[str], rows: Rows) -> Iterator[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"table.{kind}")
        write_table(path, columns, rows)
        with path.open("rb") as file:
            while chunk := file.read(_CHUNK):
                yield chunk


def _text_chunks(kind: str, columns: Sequence[str], rows: Rows) -> Iterator[bytes]:
    pending = bytearray()
    for text in _texts(kind, columns, _without_nan(rows)):
        pending += text.encode(errors="backslashreplace")
        if len(pending) >= _CHUNK:
            yield bytes(pending)
            pending.clear()
    yield bytes(pending)


def _texts(kind: str, columns: Sequence[str], rows: Rows) -> Iterator[str]:
    if kind in ("csv", "tsv"):
        yield "\ufeff"  # without it, Excel garbles accents
        for row in chain([columns], rows):
            yield _delimited_line(row, "," if kind == "csv" else "\t")
        return
    names = unique_names(columns)
    objects = (to_json(dict(zip(names, row, strict=True))) for row in rows)
    if kind == "jsonl":
        yield from (f"{text}\n" for text in objects)
    else:
        yield "["
        yield from (f"{',' if index else ''}\n{text}" for index, text in enumerate(objects))
        yield "\n]\n"


def _delimited_line(row: Sequence[Any], separator: str) -> str:
    cells = [guard(as_text(value)) for value in row]
    whole = "".join(cells)
    # Quoting every cell tells a reader that a blank row, or one of several lines, is meant.
    if "\n" in whole or "\r" in whole or not whole.strip():
        return separator.join(map(quote, cells)) + "\r\n"
    return separator.join([quote(c) if _NEEDS_QUOTES.search(c) else c for c in cells]) + "\r\n"


def _without_nan(rows: Rows) -> Iterator[list[Any]]:
    for row in rows:
        yield [None if isinstance(v, float) and not math.isfinite(v) else v for v in row]
