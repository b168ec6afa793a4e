"""Reading XLSX, XLSM, XLSB, XLS and ODS workbooks.

calamine reads the values. It does not tell a sheet's size before loading it, nor number formats,
nor that a formula has no saved result, so the XML of an XLSX sheet is searched for these first.
"""

import posixpath
import re
import subprocess
import sys
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import ParseError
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

_BUILT_IN_FORMATS = {"2": "0.00", "4": "#,##0.00", "9": "0%", "10": "0.00%"}
_FORMAT = re.compile(r"(?:#,##)?(0+)(?:\.(0+))?(%?)")
_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Za-z]+)([0-9]+)["']([^>]*)(?<!/)>""")
_STYLE = re.compile(rb"""\bs=["']([0-9]+)""")
_UNCALCULATED = re.compile(
    rb'<c r="([A-Z]+[0-9]+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)
_CHUNK = 1 << 22


@dataclass(frozen=True)
class NumberFormat:
    digits: int
    decimals: int
    percent: bool


# The cells whose format adds zeros or a percent sign, by row and column from 0.
_CellFormats = dict[int, dict[int, NumberFormat]]


def _inspect_sheet(archive: ZipFile, sheet: str, place: str) -> _CellFormats:
    """Refuse a sheet that is too large to load, or whose formulas have no results."""
    styles = _number_styles(archive)
    formats: _CellFormats = {}
    height = width = 0
    for chunk in _chunks(archive, _sheet_part(archive, sheet)):
        cells = _CELL.findall(chunk)
        indexes = {letters: _column_index(letters) for letters in {cell[0] for cell in cells}}
        width = max(width, max(indexes.values(), default=0) + 1)
        height = max(height, max((int(cell[1]) for cell in cells), default=0))
        limits.SHEET_AREA.check(height * width, place)
        if b"</f>" in chunk and (formula := _UNCALCULATED.search(chunk)):
            raise InputError(
                f"{place}, cell {formula[1].decode()}: this formula has no saved result. "
                "Open the workbook in a spreadsheet program and save it."
            )
        for letters, row, attributes in cells if styles else ():
            if (style := _STYLE.search(attributes)) and (found := styles.get(int(style[1]))):
                formats.setdefault(int(row) - 1, {})[indexes[letters]] = found
    return formats


def _chunks(archive: ZipFile, part: str) -> Iterator[bytes]:
    """Yield overlapping pieces, so that no tag is seen only in halves."""
    tail = b""
    with archive.open(part) as file:
        while chunk := file.read(_CHUNK):
            yield tail + chunk
            tail = chunk[-10_000:]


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


def _number_styles(archive: ZipFile) -> dict[int, NumberFormat]:
    if "xl/styles.xml" not in archive.namelist():
        return {}
    root = _parse(archive, "xl/styles.xml")
    codes = _BUILT_IN_FORMATS | {
        entry.get("numFmtId", ""): entry.get("formatCode", "")
        for entry in root.iterfind("{*}numFmts/{*}numFmt")
    }
    return {
        index: NumberFormat(len(match[1]), len(match[2] or ""), bool(match[3]))
        for index, style in enumerate(root.iterfind("{*}cellXfs/{*}xf"))
        if (match := _FORMAT.fullmatch(codes.get(style.get("numFmtId", ""), "")))
    }


def _parse(archive: ZipFile, part: str) -> ElementTree.Element:
    return ElementTree.fromstring(archive.read(part))


def _column_index(letters: bytes) -> int:
    index = 0
    for letter in letters[:8].upper():
        index = index * 26 + letter - ord("A") + 1
    return index - 1


OVERFLOW_SHEET = "Long cells"
CONTINUED = " … [continued on sheet 'Long cells', row {}]"
CONTINUED_PATTERN = re.compile(r" … \[continued on sheet 'Long cells', row ([0-9]{1,7})\]\Z")


def cell_text(value: object, style: NumberFormat | None = None) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float):
        return number_text(value, style)
    if isinstance(value, date | time):
        return moment_text(value)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return value.value if isinstance(value, CellError) else str(value)


def number_text(value: float, style: NumberFormat | None = None) -> str:
    """Show a spreadsheet's 15 digits. A format may add zeros, but never rounds digits away."""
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
    return f"{'-' * (number < 0)}{digits}{'%' * style.percent}"


_DAMAGE = (CalamineError, BadZipFile, ParseError, KeyError, EOFError, RuntimeError, zlib.error)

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
        """Whether it has rows, familiar column names and several columns."""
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
            with ZipFile(self.path) as archive:
                formats = _inspect_sheet(archive, title, place)
        if self.needs_trial:
            self._try_loading(place, title)
        sheet = self.book.get_sheet_by_name(title, load_merged_cells=not self.is_ods)
        limits.SHEET_AREA.check(sheet.height * sheet.width, place)
        return _Sheet(sheet, place, formats, merges=not self.is_ods)

    def _try_loading(self, place: str, *titles: str) -> None:
        command = [sys.executable, "-P", "-c", _TRIAL, str(self.path), *titles]
        if subprocess.run(command, capture_output=True).returncode:
            raise limits.SHEET_MEMORY.exceeded(place)
