"""What calamine does not tell of an XLSX sheet: its extent before loading, and number formats."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree import ElementTree
from zipfile import ZipFile

from evalign.core.errors import InputError
from evalign.tables import limits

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
Formats = dict[int, dict[int, NumberFormat]]


def inspect_sheet(archive: ZipFile, sheet: str, place: str) -> Formats:
    """Refuse a sheet that is too large to load, or whose formulas have no results."""
    styles = _number_styles(archive)
    formats: Formats = {}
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
