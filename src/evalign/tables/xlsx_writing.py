"""Writing XLSX, one row at a time."""

import math
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from evalign.core.errors import InputError
from evalign.core.jsontext import as_text
from evalign.tables.formulas import NUMBER
from evalign.tables.sheet_cells import CONTINUED, OVERFLOW_SHEET, number_text

_MOST_ROWS = 1_048_576
_MOST_CELL_UNITS = 32_767  # Excel counts UTF-16 units, so an emoji is two
_PART = 16_000
_MOST_DIGITS_SHOWN = 11  # longer numbers are displayed with an exponent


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


class _Writer:
    def __init__(self, book: Any) -> None:
        self.book = book
        self.sheet = book.add_worksheet("Results")
        self.overflow: Any = None
        self.overflow_rows = 0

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
                if isinstance(value, bool):
                    self.sheet.write_boolean(row, column, value)
                elif _is_number(value):
                    self.sheet.write_number(row, column, float(value))
                elif value is not None:
                    self._text(row, column, as_text(value))

    def _text(self, row: int, column: int, text: str) -> None:
        if not text.isascii():
            text = text.encode(errors="backslashreplace").decode()
        if len(text) > _PART and len(text.encode("utf-16-le")) > 2 * _MOST_CELL_UNITS:
            text = text[:_PART] + CONTINUED.format(self._spill(text[_PART:]))
        _write_text(self.sheet, row, column, text)

    def _spill(self, rest: str) -> int:
        """Lay text along a new row of the overflow sheet, and return that row's number."""
        self.overflow = self.overflow or self.book.add_worksheet(OVERFLOW_SHEET)
        for column, start in enumerate(range(0, len(rest), _PART)):
            _write_text(self.overflow, self.overflow_rows, column, rest[start : start + _PART])
        self.overflow_rows += 1
        return self.overflow_rows


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would paste this into the sheet as XML.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    elif text:
        sheet.write_string(row, column, text)


def _is_number(value: object) -> bool:
    """Text counts only if a number shows exactly the same: `-2.5` does, `007` and `1.10` do not."""
    if isinstance(value, str):
        return (
            len(value.partition(".")[0]) <= _MOST_DIGITS_SHOWN
            and bool(NUMBER.fullmatch(value))
            and number_text(float(value)) == value
        )
    if isinstance(value, int):
        return abs(value) < 10**15
    return isinstance(value, float) and math.isfinite(value)
