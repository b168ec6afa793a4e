"""Writing XLSX, one row at a time."""

import re
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

from evalign.core.errors import InputError
from evalign.core.jsontext import as_text
from evalign.tables.workbooks import CONTINUED, OVERFLOW_SHEET, NumberFormat, number_text

_MOST_ROWS = 1_048_576
_MOST_CELL_UNITS = 32_767  # Excel counts UTF-16 units, so an emoji is two
_PART = 16_000
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff_](?:(?<!_)|(?=x[0-9A-Fa-f]{4}))")
# Longer whole numbers, which are mostly identifiers, would be displayed with an exponent.
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,11}(?:\.([0-9]{1,25}))?")


def write_xlsx(path: Path, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
        book = Workbook(path, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        try:
            _Writer(book).write(columns, rows)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            for sheet in book.worksheets():
                with suppress(OSError):
                    sheet.row_data_fh.close()


class _Sheet(Worksheet):  # type: ignore[misc]
    @staticmethod
    def _escape_control_characters(data: str) -> str:
        """Escape in one pass. The library's two passes garble text such as `_x0041` before a CR."""
        return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", str(data))


class _Exact(float):
    """A number that keeps all 17 digits, where the library would write 16."""

    def __format__(self, spec: str) -> str:
        return repr(float(self)).removesuffix(".0")


class _Writer:
    def __init__(self, book: Any) -> None:
        self.book = book
        self.sheet = book.add_worksheet("Results", _Sheet)
        self.overflow: Any = None
        self.overflow_rows = 0
        self.formats: dict[int, Any] = {}

    def write(self, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        self.sheet.freeze_panes(1, 0)
        self.sheet.set_column(0, len(columns) - 1, 24)
        self.sheet.set_row(0, None, self.book.add_format({"bold": True}))
        for column, name in enumerate(columns):
            self._text(0, column, name)
        for row, values in enumerate(rows, 1):
            if row == _MOST_ROWS:
                raise InputError(
                    f"Over Excel's row limit of {_MOST_ROWS:,} rows. Write CSV or JSONL instead."
                )
            for column, value in enumerate(values):
                self._cell(row, column, value)

    def _cell(self, row: int, column: int, value: object) -> None:
        if isinstance(value, bool):
            self.sheet.write_boolean(row, column, value)
        elif isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**15):
            self.sheet.write_number(row, column, _Exact(value))
        elif isinstance(value, str) and (decimals := _decimals_to_show(value)) is not None:
            if decimals and decimals not in self.formats:
                self.formats[decimals] = self.book.add_format({"num_format": f"0.{'0' * decimals}"})
            self.sheet.write_number(row, column, _Exact(value), self.formats.get(decimals))
        elif value is not None:
            self._text(row, column, as_text(value))

    def _text(self, row: int, column: int, text: str) -> None:
        if not text.isascii():
            text = text.encode(errors="backslashreplace").decode()
        if len(text) > _PART and len(text.encode("utf-16-le")) > 2 * _MOST_CELL_UNITS:
            text = text[:_PART] + CONTINUED.format(self._spill(text[_PART:]))
        if text:
            self.sheet.write_string(row, column, text)

    def _spill(self, rest: str) -> int:
        """Lay text along a new row of the overflow sheet, and return that row's number."""
        self.overflow = self.overflow or self.book.add_worksheet(OVERFLOW_SHEET, _Sheet)
        for column, start in enumerate(range(0, len(rest), _PART)):
            self.overflow.write_string(self.overflow_rows, column, rest[start : start + _PART])
        self.overflow_rows += 1
        return self.overflow_rows


def _decimals_to_show(text: str) -> int | None:
    """Return the decimals that make a number read as `text`: 0 if it needs no format, None if
    it must stay text. Left as text, a `1.0` would drop out of the spreadsheet's averages.
    """
    if not (match := _PLAIN_NUMBER.fullmatch(text)):
        return None
    if number_text(float(text)) == text:
        return 0
    decimals = len(match[1] or "")
    shown = number_text(float(text), NumberFormat(digits=1, decimals=decimals, percent=False))
    return decimals if shown == text else None
