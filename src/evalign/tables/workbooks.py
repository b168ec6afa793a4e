"""Reading XLSX, XLSM, XLSB, XLS and ODS workbooks.

calamine reads the values. It does not tell a sheet's size before loading it, nor number formats,
nor that a formula has no saved result, so the XML of an XLSX sheet is read for these first.
"""

import posixpath
import re
import subprocess
import sys
import zlib
from collections.abc import Iterator, Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import ParseError
from xml.parsers import expat
from zipfile import BadZipFile, ZipFile, is_zipfile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from evalign.core.errors import InputError
from evalign.core.remedies import option
from evalign.core.text import counted
from evalign.tables import limits
from evalign.tables.columns import count_familiar, fold, quoted
from evalign.tables.table import Table, moment_text, no_rows
from evalign.tables.text_rows import (
    SAMPLE_ROWS,
    TextRow,
    TextRows,
    choose_header,
    filled,
    find_header,
    read_rows,
)

OVERFLOW_SHEET = "Long cells"
CONTINUED = " … [continued on sheet 'Long cells', row {}]"
CONTINUED_PATTERN = re.compile(r" … \[continued on sheet 'Long cells', row ([0-9]{1,7})\]\Z")

_BUILT_IN_FORMATS = {"2": "0.00", "4": "#,##0.00", "9": "0%", "10": "0.00%"}
_FORMAT = re.compile(r"(?:#,##)?(0+)(?:\.(0+))?(%?)")


class NumberFormat(NamedTuple):
    """What a format such as `000` or `0.0%` adds to a number."""

    digits: int
    decimals: int
    percent: bool


# The cells whose format adds zeros or a percent sign, by row and column from 0.
_CellFormats = dict[int, dict[int, NumberFormat]]


class _SheetInspector:
    """Collects a sheet's number formats from its XML.

    It refuses a sheet that is too large to load, or that has a formula with no saved result.
    expat's callbacks are used directly, because building elements takes twice as long.
    """

    def __init__(self, styles: dict[str, NumberFormat], place: str) -> None:
        self._styles, self._place = styles, place
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler = self._start
        self._formats: _CellFormats = {}
        self._cell: dict[str, str] | None = None
        self._row = self._column = self._height = self._width = 0  # These count from 1.
        self._has_result = self._formula_ended = False

    def read(self, file: IO[bytes]) -> _CellFormats:
        self._parser.ParseFile(file)
        return self._formats

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if ":" in tag:
            tag = tag.partition(":")[2]
        if tag == "c":
            self._cell = attributes
            if reference := attributes.get("r"):
                letters = reference.rstrip("0123456789")
                self._row, self._column = int(reference[len(letters) :]), _column_number(letters)
            else:
                self._column += 1
        elif tag == "row":
            self._cell = None
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0
        elif tag in ("v", "is", "f") and (cell := self._cell) is not None:
            # Only a cell with content counts: an empty one that has a style takes no memory.
            self._cell = None
            if self._row > self._height or self._column > self._width:
                self._height = max(self._height, self._row)
                self._width = max(self._width, self._column)
                limits.SHEET_AREA.check(self._height * self._width, self._place)
            if style := self._styles.get(cell.get("s", "")):
                self._formats.setdefault(self._row - 1, {})[self._column - 1] = style
            if tag == "f" and cell.get("t") not in ("str", "inlineStr"):  # Text may be empty.
                self._has_result = self._formula_ended = False
                self._parser.CharacterDataHandler = self._text_in_formula_cell
                self._parser.EndElementHandler = self._end_in_formula_cell

    def _text_in_formula_cell(self, text: str) -> None:
        if self._formula_ended and text.strip():
            self._has_result = True

    def _end_in_formula_cell(self, tag: str) -> None:
        self._formula_ended = True
        if tag.rpartition(":")[2] != "c":
            return
        self._parser.CharacterDataHandler = self._parser.EndElementHandler = None
        if not self._has_result:
            from xlsxwriter.utility import xl_rowcol_to_cell

            raise InputError(
                f"{self._place}, cell {xl_rowcol_to_cell(self._row - 1, self._column - 1)}: this "
                "formula has no saved result. Open the workbook in a spreadsheet program and "
                "save it."
            )


@lru_cache(maxsize=4096)
def _column_number(letters: str) -> int:
    number = 0
    for letter in letters[:8].upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number


def _sheet_part(archive: ZipFile, sheet: str) -> str:
    targets = {
        link.get("Id"): link.get("Target", "")
        for link in _parse(archive, "xl/_rels/workbook.xml.rels")
    }
    links = {
        entry.get("name"): value
        for entry in _parse(archive, "xl/workbook.xml").iterfind(".//{*}sheet")
        for key, value in entry.items()
        if key.endswith("}id")
    }
    return posixpath.normpath(posixpath.join("/xl", targets[links[sheet]])).lstrip("/")


def _number_styles(archive: ZipFile) -> dict[str, NumberFormat]:
    if "xl/styles.xml" not in archive.namelist():
        return {}
    root = _parse(archive, "xl/styles.xml")
    codes = _BUILT_IN_FORMATS | {
        entry.get("numFmtId", ""): entry.get("formatCode", "")
        for entry in root.iterfind("{*}numFmts/{*}numFmt")
    }
    return {
        str(index): NumberFormat(len(match[1]), len(match[2] or ""), bool(match[3]))
        for index, style in enumerate(root.iterfind("{*}cellXfs/{*}xf"))
        if (match := _FORMAT.fullmatch(codes.get(style.get("numFmtId", ""), "")))
    }


def _parse(archive: ZipFile, part: str) -> ElementTree.Element:
    return ElementTree.fromstring(archive.read(part))


def cell_text(value: object, style: NumberFormat | None = None) -> str:
    if isinstance(value, float):
        return number_text(value, style)
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int):
        return number_text(value, style)
    if isinstance(value, date | time):
        return moment_text(value)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return value.value if isinstance(value, CellError) else str(value)


def number_text(value: float, style: NumberFormat | None = None) -> str:
    """Show a spreadsheet's 15 digits. A format may add zeros, but never rounds digits away."""
    if style is None and abs(value) < 2**53 and value == int(value):
        return str(int(value))
    return _decimal_text(value, style)


@lru_cache(maxsize=4096)
def _decimal_text(value: float, style: NumberFormat | None) -> str:
    if not 1e-9 <= abs(value) < 1e21 and value:
        return f"{value:.15g}"
    is_whole = value == int(value) and abs(value) < 2**53
    number = Decimal(int(value) if is_whole else f"{value:.15g}")
    if style is None:
        return f"{number:f}"
    if not is_whole and len(f"{Decimal(repr(value)):f}".partition(".")[2]) == style.decimals:
        number = Decimal(repr(value))  # the format asks for every digit
    whole, _, fraction = f"{abs(number).scaleb(2 if style.percent else 0):f}".partition(".")
    digits = f"{whole.zfill(style.digits)}.{fraction.ljust(style.decimals, '0')}".rstrip(".")
    return f"{'-' if number < 0 else ''}{digits}{'%' if style.percent else ''}"


_DAMAGE = (
    CalamineError,
    BadZipFile,
    ParseError,
    expat.ExpatError,
    KeyError,
    ValueError,
    EOFError,
    RuntimeError,
    zlib.error,
)

_SMALL_STRING_TABLE = 50_000

# calamine ends the whole process when it cannot allocate a sheet. A sheet whose size we cannot
# tell beforehand is therefore first tried in a process of its own, with capped memory.
_TRIAL = f"""
import sys, python_calamine
if sys.platform == "linux":
    import resource
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_DATA, ({limits.SHEET_MEMORY.most},) * 2)
try:
    book = python_calamine.CalamineWorkbook.from_filelike(open(sys.argv[1], "rb"))
    for name in sys.argv[2:]:
        book.get_sheet_by_name(name, load_merged_cells=False)
except python_calamine.CalamineError:
    pass
"""


def read_workbook(path: Path, name: str, sheet: str | None, header_row: int | None) -> Table:
    try:
        book = _Book(path, name)
        chosen = book.load(book.find(sheet)) if sheet else book.likeliest()
        if OVERFLOW_SHEET in book.sheets and chosen.title != OVERFLOW_SHEET:
            chosen.overflow = dict(enumerate(map("".join, book.load(OVERFLOW_SHEET).texts()), 1))
    except InputError:
        raise
    except PasswordError:
        raise InputError(f"{name}: has a password. Save a copy without one.") from None
    except _DAMAGE as error:
        raise InputError(
            f"{name}: not a readable workbook ({error}). Save it again as XLSX or CSV."
        ) from None
    text_rows = TextRows(chosen.place, "row", chosen.scan)
    header = choose_header(text_rows, header_row)
    chosen.spread_merges(below=header.number)
    table = read_rows(text_rows, header)
    table.name, table.sheets, table.sheet = name, book.sheets, chosen.title
    if others := [title for title in book.sheets if title not in (chosen.title, OVERFLOW_SHEET)]:
        table.notes.append(
            f"Read sheet '{chosen.title}' and skipped {quoted(others)}; {option('sheet')} "
            "chooses another."
        )
    table.notes += chosen.notes()
    return table


class _Sheet:
    def __init__(
        self, sheet: CalamineSheet, place: str, formats: _CellFormats, merges: bool
    ) -> None:
        self.sheet, self.title, self.place, self.formats = sheet, sheet.name, place, formats
        self.merges = sheet.merged_cell_ranges if merges else []
        self.overflow: dict[int, str] = {}
        self.copies: dict[int, list[int]] = {}  # row: the columns that repeat the cell above
        self.blank = 0

    def texts(self) -> Iterator[list[str]]:
        """Yield every row from the top of the sheet, starting at the first column in use."""
        if self.sheet.start is None:
            return
        left = self.sheet.start[1]
        rows: Iterator[Sequence[object]] = self.sheet.iter_rows(preserve_errors=True)
        for index, values in enumerate(rows):
            cells = [value if type(value) is str else cell_text(value) for value in values]
            for column, style in self.formats.get(index, {}).items():
                if 0 <= column - left < len(cells):
                    cells[column - left] = cell_text(values[column - left], style)
            yield list(map(self._rejoined, cells)) if self.overflow else cells

    def scan(self) -> Iterator[TextRow]:
        above: list[str] = []
        last = self.blank = 0
        for index, cells in enumerate(self.texts()):
            is_blank = not any(map(str.strip, cells))
            for column in self.copies.get(index, ()):
                cells[column] = cells[column] or above[column]
            above = cells.copy()
            if is_blank:
                continue
            if max(map(len, cells)) > limits.CELL.most:
                raise limits.CELL.exceeded(f"{self.place}, row {index + 1}")
            self.blank += index - last if last else 0
            last = index + 1
            yield TextRow(index + 1, cells)

    def spread_merges(self, below: int) -> None:
        """A cell merged over several rows belongs to each of them."""
        _, left = self.sheet.start or (0, 0)
        last_row, right = self.sheet.end or (0, 0)
        for (top, column), (bottom, _) in self.merges:
            if top >= below and left <= column <= right:
                for row in range(top + 1, min(bottom, last_row) + 1):
                    self.copies.setdefault(row, []).append(column - left)

    def rank(self) -> tuple[bool, bool, bool]:
        """Rank the sheet by whether it has rows, familiar column names and several columns."""
        sample = list(islice(self.scan(), SAMPLE_ROWS))
        if len(sample) < 2:
            return False, False, False
        header = sample[find_header(sample).position]
        return True, count_familiar(header.cells) > 0, filled(header) > 1

    def notes(self) -> list[str]:
        notes = [f"Skipped {counted(self.blank, 'blank row')}."] if self.blank else []
        if self.copies:
            notes.append("A cell merged over several rows is repeated in each of them.")
        return notes

    def _rejoined(self, cell: str) -> str:
        mark = CONTINUED_PATTERN.search(cell[-60:]) if cell.endswith("]") else None
        if mark and int(mark[1]) in self.overflow:
            return cell.removesuffix(mark[0]) + self.overflow[int(mark[1])]
        return cell


class _Book:
    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name = path, name
        limits.UNPACKED.check(path.stat().st_size, name)
        parts: dict[str, int] = {}
        if is_zipfile(path):
            with ZipFile(path) as archive:
                parts = {part.filename: part.file_size for part in archive.infolist()}
        limits.UNPACKED.check(sum(parts.values()), name)
        self.is_xlsx, self.is_ods = "xl/workbook.xml" in parts, "content.xml" in parts
        # Each cell gets its own copy of a shared string, so a small file can fill much memory.
        shares_much = parts.get("xl/sharedStrings.xml", 0) > _SMALL_STRING_TABLE
        self.needs_trial = shares_much or not self.is_xlsx
        if not self.is_xlsx:
            self._try_loading(name)
        with path.open("rb") as file:  # given a path, calamine would trust the suffix
            self.book = CalamineWorkbook.from_filelike(file)
        sheets = [s for s in self.book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        self.sheets = [sheet.name for sheet in sheets]
        self.visible = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]

    def find(self, wanted: str) -> str:
        if wanted in self.sheets:
            return wanted
        for number, title in enumerate(self.sheets, 1):
            if fold(wanted) in (fold(title), str(number)):
                return title
        raise InputError(
            f"{self.name}: there is no sheet '{wanted}'. The sheets are {quoted(self.sheets)}."
        )

    def likeliest(self) -> _Sheet:
        """Return the first visible sheet that looks like data, passing over notes and covers."""
        best, best_rank = None, (False, False, False)
        for title in self.visible:
            sheet = self.load(title)
            if title != OVERFLOW_SHEET and (rank := sheet.rank()) > best_rank:
                best, best_rank = sheet, rank
            if best_rank[1]:
                break
        if best is None:
            raise no_rows(self.name)
        return best

    def load(self, title: str) -> _Sheet:
        place = f"{self.name}, sheet '{title}'"
        formats: _CellFormats = {}
        if self.is_xlsx:
            with ZipFile(self.path) as archive, archive.open(_sheet_part(archive, title)) as file:
                formats = _SheetInspector(_number_styles(archive), place).read(file)
        if self.needs_trial:
            self._try_loading(place, title)
        sheet = self.book.get_sheet_by_name(title, load_merged_cells=not self.is_ods)
        limits.SHEET_AREA.check(sheet.height * sheet.width, place)
        return _Sheet(sheet, place, formats, merges=not self.is_ods)

    def _try_loading(self, place: str, *titles: str) -> None:
        command = [sys.executable, "-P", "-c", _TRIAL, str(self.path), *titles]
        if subprocess.run(command, capture_output=True).returncode:
            raise limits.SHEET_MEMORY.exceeded(place)
