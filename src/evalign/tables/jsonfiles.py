"""JSON and JSONL files. The content tells which is which, since people mix up the suffixes."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from evalign.core.errors import InputError
from evalign.core.remedies import option
from evalign.tables import limits
from evalign.tables.columns import count_familiar, quoted
from evalign.tables.records import as_record, read_columns, read_mappings, read_records
from evalign.tables.table import Table, no_rows
from evalign.tables.textfile import TextFile

# Familiar names that a retrieved document or a wrapper has as often as a row does.
_DOCUMENT_KEYS = frozenset(("id", "source", "text", "score"))


class _RepeatedKeyError(ValueError):
    pass


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise _RepeatedKeyError(key)
    return record


def _constant(word: str) -> str | None:
    return None if word == "NaN" else word


# Unlike orjson, this decoder keeps long integers exact and takes the NaN that Python writes.
_DECODER = json.JSONDecoder(parse_constant=_constant, strict=False)
_CHECKING_DECODER = json.JSONDecoder(
    parse_constant=_constant, strict=False, object_pairs_hook=_without_repeats
)


def read_json(file: TextFile, sheet: str | None, *, expect_lines: bool) -> Table:
    if _holds_lines(file, expect_lines):
        return read_records(
            file.name,
            _checked_lines(file),
            lambda: (_DECODER.decode(line) for line in file.lines() if not line.isspace()),
        )
    limits.JSON_FILE.check(file.path.stat().st_size, file.name)
    document = _decode(file.read(), file.name)
    if isinstance(document, dict):
        return _read_object(file.name, document, sheet)
    return read_mappings(file.name, document if isinstance(document, list) else [document])


def _holds_lines(file: TextFile, expected: bool) -> bool:
    start = file.read(1 << 20).lstrip()
    if not start:
        raise no_rows(file.name)
    if start[0] not in "[{":
        raise InputError(
            f"{file.name}, line 1: not JSON, which starts with [ or {{. Remove any comment or "
            "other text before the data or, if this is CSV, rename the file to end in .csv."
        )
    first, _, rest = start.replace("\r", "\n").partition("\n")
    if start[0] == "[" or first.strip() == "{":
        return False
    return expected or (first.rstrip().endswith("}") and rest.lstrip().startswith("{"))


def _checked_lines(file: TextFile) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(file.lines(), 1):
        if line.isspace():
            continue
        record = _decode(line, file.name, number)
        may_pass_limits = (
            len(line) > limits.CELL.most or line.count("[") + line.count("{") > limits.NESTING.most
        )
        if may_pass_limits or not isinstance(record, dict):
            as_record(record, f"{file.name}, line {number}")
        yield record


def _decode(text: str, name: str, line: int | None = None) -> Any:
    try:
        return _CHECKING_DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        place = f"{name}, line {line}" if line else name
        if isinstance(error, RecursionError):
            raise limits.NESTING.exceeded(place) from None
        if isinstance(error, _RepeatedKeyError):
            raise InputError(f"{place}: an object has the key '{error}' twice. Keep one.") from None
        if isinstance(error, json.JSONDecodeError):
            column = error.pos + 1 if line else error.colno
            place = f"{name}, line {line or error.lineno}, column {column}"
            raise InputError(f"{place}: not valid JSON: {_fault(error)}.") from None
        raise InputError(f"{place}: a number has too many digits. Put it in quotes.") from None


def _fault(error: json.JSONDecodeError) -> str:
    before = error.doc[max(error.pos - 200, 0) : error.pos].rstrip()
    after = error.doc[error.pos : error.pos + 200].strip()
    # Python 3.13 points at such a comma, and earlier versions at the bracket after it.
    if after.startswith(","):
        before, after = ",", after[1:].lstrip() or "]"
    if before.endswith(",") and after[:1] in ("]", "}"):
        return "remove the comma after the last item"
    if after.startswith(("//", "/*", "#")):
        return "remove the comment"
    if after.startswith("'"):
        return "text needs double quotes"
    if not after or error.msg.startswith("Unterminated"):
        return "it ends too early, as if it had been cut off"
    return error.msg[0].lower() + error.msg[1:].removesuffix(" at")


def _read_object(name: str, document: dict[str, Any], sheet: str | None) -> Table:
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    arrays = [key for key, items in lists.items() if items and isinstance(items[0], dict)]
    if sheet in arrays:
        return _read_wrapped(name, document, sheet, arrays)
    if _is_split_frame(document):
        rows = (dict(zip(document["columns"], row, strict=True)) for row in document["data"])
        return read_mappings(name, rows)
    if len(lists) == len(document) and (not arrays or count_familiar(lists.keys() - arrays)):
        return read_columns(name, document)
    own = count_familiar(document.keys() - lists.keys() - _DOCUMENT_KEYS)
    inner = max(
        (count_familiar(lists[key][0].keys() - _DOCUMENT_KEYS) for key in arrays), default=0
    )
    is_one_row = own > max(inner, 1)
    if arrays and not is_one_row:
        if len(arrays) > 1 or sheet:
            raise InputError(
                f"{name}: the lists of rows are {quoted(arrays)}. Choose one with "
                f"{option('sheet')}."
            )
        return _read_wrapped(name, document, arrays[0], arrays)
    if all(isinstance(value, dict) for value in document.values()):
        return _read_nested(name, document)
    if [] in lists.values() and not own:
        raise no_rows(name)
    return read_mappings(name, [document])


def _read_wrapped(name: str, document: dict[str, Any], key: str, arrays: list[str]) -> Table:
    table = read_mappings(name, document[key])
    table.sheets, table.sheet = arrays, key
    if others := [other for other in document if other != key]:
        table.notes.append(f"Read the rows under '{key}' and skipped {quoted(others)}.")
    return table


def _is_split_frame(document: dict[str, Any]) -> bool:
    names, rows = document.get("columns"), document.get("data")
    return (
        isinstance(names, list)
        and isinstance(rows, list)
        and all(isinstance(name, str) for name in names)
        and len(set(names)) == len(names)
        and all(isinstance(row, list) and len(row) == len(names) for row in rows)
    )


def _read_nested(name: str, document: dict[str, dict[str, Any]]) -> Table:
    """Read {column: {row: value}}, which pandas writes by default, or {row: {column: value}}."""
    inner = list(dict.fromkeys(key for values in document.values() for key in values))
    numbered = all(key.isdigit() for key in inner)
    if not numbered and count_familiar(inner) >= count_familiar(document):
        label = "key" if "id" in inner else "id"
        return read_mappings(name, ({label: key} | row for key, row in document.items()))
    label = "key" if "id" in document else "id"
    labels = {} if numbered else {label: inner}
    limits.COLUMNS.check(len(document), name)
    columns = {column: list(map(values.get, inner)) for column, values in document.items()}
    return read_columns(name, labels | columns)
