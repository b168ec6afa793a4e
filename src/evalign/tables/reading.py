"""Opens a table from a file or from Python data, choosing the reader for its format."""

import os
import re
import stat
from collections.abc import Iterable, Mapping
from pathlib import Path

from evalign.core.errors import InputError
from evalign.tables import limits
from evalign.tables.delimited import read_delimited
from evalign.tables.jsonfiles import read_json
from evalign.tables.parquet import read_parquet
from evalign.tables.records import is_frame, read_columns, read_frame, read_mappings
from evalign.tables.table import Table, no_rows
from evalign.tables.textfile import TextFile, open_text, unreadable

__all__ = ["SUFFIXES", "Table", "open_table"]

_DELIMITED = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t"}
_JSON = (".json", ".jsonl", ".ndjson")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SUFFIXES = (*_DELIMITED, *_JSON, *_WORKBOOKS, ".parquet")

_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_BINARY_CONTENT = (
    (_WORKBOOK_MARKS, "a workbook or a zip archive", "Rename it to end in .xlsx, or unpack it."),
    ((b"PAR1\x15",), "Parquet data", "Rename it to end in .parquet."),
    ((b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ"), "compressed data", "Unpack it first."),
    ((b"%PDF-",), "a PDF document", "Export the table as CSV or XLSX."),
)
_TEXT_CONTENT = (
    (r"```", "a Markdown code fence", "Remove the ``` lines around the data."),
    (r"(?i)<(!doctype|html|\?xml|table)\b", "a web page or XML", "Export the table as CSV."),
    (r"version https://git-lfs", "a Git LFS pointer", "Fetch the data with git lfs pull."),
)
_JSON_START = re.compile(r'\[?\s*\{\s*"[^"\n]*"\s*:')


def open_table(
    source: object,
    *,
    sheet: str | int | None = None,
    header_row: int | None = None,
    encoding: str | None = None,
    name: str | None = None,
) -> Table:
    """Check and open a file, a DataFrame, an iterable of mappings or a mapping of columns.

    `header_row` and a numbered `sheet` count from 1. `name` is used in messages; for a file whose
    own suffix says nothing, such as an upload, it also gives the format.
    """
    try:
        if isinstance(source, str | os.PathLike):
            path = Path(source)
            title = None if sheet is None else str(sheet)
            return _open_file(path, name or path.name, title, header_row, encoding)
        if is_frame(source):
            return read_frame(name or "DataFrame", source)
        if isinstance(source, Mapping):
            return read_columns(name or "rows", source)
        if isinstance(source, Iterable):
            return read_mappings(name or "rows", source)
    except MemoryError:
        raise InputError(
            f"{name or 'The dataset'}: over this machine's memory limit. Use CSV or JSONL, "
            "which are read one row at a time."
        ) from None
    raise InputError(
        f"A dataset is a path, a DataFrame or a list of dicts, not {type(source).__name__}."
    )


def _open_file(
    path: Path, name: str, sheet: str | None, header_row: int | None, encoding: str | None
) -> Table:
    start = _first_bytes(path, name)
    suffix = path.suffix.lower() if path.suffix.lower() in SUFFIXES else Path(name).suffix.lower()
    if suffix in _WORKBOOKS and start.startswith(_WORKBOOK_MARKS):
        from evalign.tables.workbooks import read_workbook

        return read_workbook(path, name, sheet, header_row)
    if suffix == ".parquet" and start.startswith(b"PAR1"):
        return read_parquet(path, name)
    for marks, content, remedy in _BINARY_CONTENT:
        if start.startswith(marks):
            raise InputError(f"{name}: holds {content}. {remedy}")
    if suffix not in SUFFIXES:
        raise InputError(f"{name}: unknown kind of file. Use one of {', '.join(SUFFIXES)}.")
    if suffix not in _DELIMITED and suffix not in _JSON:
        raise InputError(
            f"{name}: the content is not what {suffix} promises. If it is text, rename the file "
            "to end in .csv, .json or .jsonl."
        )
    return _open_text(open_text(path, name, start, encoding), suffix, sheet, header_row)


def _open_text(file: TextFile, suffix: str, sheet: str | None, header_row: int | None) -> Table:
    start = file.read(1000).lstrip()
    for pattern, content, remedy in _TEXT_CONTENT:
        if re.match(pattern, start):
            raise InputError(f"{file.name}: starts with {content}. {remedy}")
    if suffix in _JSON:
        return read_json(file, sheet, expect_lines=suffix != ".json")
    if _JSON_START.match(start):
        raise InputError(f"{file.name}: holds JSON. Rename it to end in .json or .jsonl.")
    return read_delimited(file, _DELIMITED[suffix], header_row)


def _first_bytes(path: Path, name: str) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or a device"
            raise InputError(f"{path}: is {kind}. Name a file that holds the table.")
        limits.FILE.check(status.st_size, name)
        with path.open("rb") as file:
            start = file.read(8)
    except OSError as error:
        raise unreadable(str(path), error) from None
    if not start:
        raise no_rows(name)
    return start
