"""CSV and its relatives."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from evalign.core.errors import InputError
from evalign.core.text import counted
from evalign.tables import limits
from evalign.tables.columns import count_familiar
from evalign.tables.formulas import unguard
from evalign.tables.grid import Grid, choose_header, read_grid
from evalign.tables.headers import SAMPLE_ROWS, Row, find_header
from evalign.tables.quotes import QuoteAudit
from evalign.tables.table import Table
from evalign.tables.textfile import TextFile

_SEPARATORS = ",;\t|"
_SEP_LINE = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t ]*[\r\n]', re.IGNORECASE)
_SAMPLE_CHARACTERS = 200_000
_WIDEST_SHEET = 16_384  # Excel may pad a row with this many empty cells


class _QuoteError(InputError):
    """A quote that does not follow the rules of CSV."""


@dataclass
class _Findings:
    blank: int = 0
    first_blank: int = 0
    quotes: QuoteAudit = field(default_factory=QuoteAudit)


@dataclass(frozen=True)
class _Dialect:
    file: TextFile
    separator: str
    has_sep_line: bool = False
    spaced: bool = False
    quoted: bool = True
    strict: bool = True
    header: Row | None = None

    def scan(self, findings: _Findings | None = None) -> Iterator[Row]:
        """Yield the rows that are not blank; with `findings`, examine them on the way."""
        header_line = self.header.number if self.header else 0
        width = len(self.header.cells) if self.header else 0
        has_bom = self.file.has_bom
        for number, cells, lines in self._records():
            if not any(map(str.strip, cells)) and not (width and '"' in lines[0]):
                if findings and number > header_line:
                    findings.blank += 1
                    findings.first_blank = findings.first_blank or number
                continue
            if width == 1 and len(cells) > 1:
                cells = ["".join(lines).rstrip("\r\n")]
            if findings and (len(lines) > 1 or findings.quotes.next_id) and number >= header_line:
                findings.quotes.see(Row(number, cells), lines, width, self.separator, self.spaced)
            if not self.quoted and number > header_line and len(cells) != width:
                raise _QuoteError
            # Our exports with a guard have a byte order mark; other files' apostrophes are theirs.
            guarded = has_bom and (len(lines) > 1 or "'" in lines[0])
            yield Row(number, list(map(unguard, cells)) if guarded else cells)

    def _records(self) -> Iterator[tuple[int, list[str], list[str]]]:
        lines: list[str] = []
        number = 1 + self.has_sep_line

        def feed() -> Iterator[str]:
            size = 0
            for line in islice(self.file.lines(), self.has_sep_line, None):
                size = size + len(line) if lines else len(line)
                if size > _SAMPLE_CHARACTERS:
                    place = f"{self.file.name}, line {number}"
                    limits.ROW.check(size, place)
                    # Split into cells, such a line would take seconds and most of a gigabyte.
                    if not lines and '"' not in line and line.count(self.separator) > 1_000_000:
                        raise limits.COLUMNS.exceeded(place)
                lines.append(line)
                yield line

        reader = csv.reader(
            feed(),
            delimiter=self.separator,
            skipinitialspace=self.spaced,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            strict=self.strict,
        )
        try:
            for cells in reader:
                yield number, cells, lines
                number += len(lines)
                lines.clear()
        except csv.Error as error:
            raise self._explain(error, number, number + len(lines) - 1) from None

    def _explain(self, error: csv.Error, first: int, last: int) -> InputError:
        place = f"{self.file.name}, line {first}"
        if "field limit" in str(error):
            return limits.CELL.exceeded(place)
        fault = "is never closed"
        if "end of data" not in str(error):
            fault = f"is closed in the middle of a cell{f' on line {last}' if last > first else ''}"
        return _QuoteError(
            f"{place}: a quote that opens a cell {fault}. Remove the stray quote, or put the "
            'whole cell in quotes and double each quote inside it ("").'
        )


def read_delimited(file: TextFile, usual_separator: str, header_row: int | None) -> Table:
    # The limit is global to the process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL.most))
    dialect = _choose_dialect(file, usual_separator, header_row)
    header = choose_header(Grid(file.name, "line", dialect.scan), header_row)
    spaced = len(header.cells) > 1 and all(cell[:1] == " " for cell in header.cells[1:])
    dialect = replace(dialect, spaced=spaced)
    header = choose_header(Grid(file.name, "line", dialect.scan), header.number)
    dialect = replace(dialect, header=header, strict=True)
    try:
        return _read(dialect, header)
    except _QuoteError as error:
        if dialect.separator != "\t" or len(header.cells) == 1:
            raise
        # Many programs write tab-separated text with no quoting. Then every line is a full row.
        try:
            table = _read(replace(dialect, quoted=False), header)
        except InputError:
            raise error from None
        table.notes.append("Quotes do not pair up in this file, so they are read as plain text.")
        return table


def _read(dialect: _Dialect, header: Row) -> Table:
    name = dialect.file.name
    findings = _Findings()
    first_pass = [findings]

    def scan() -> Iterator[Row]:
        return dialect.scan(first_pass.pop() if first_pass else None)

    try:
        table = read_grid(Grid(name, "line", scan), header)
    finally:
        # Stray quotes also make rows ragged, and are the better explanation.
        findings.quotes.check(name)
    table.notes += findings.quotes.notes()
    if findings.blank:
        table.notes.append(
            f"Skipped {counted(findings.blank, 'blank row')}, first on line {findings.first_blank}."
        )
    return table


def _choose_dialect(file: TextFile, usual: str, header_row: int | None) -> _Dialect:
    if declared := _SEP_LINE.match(file.read(100)):
        return _Dialect(file, declared[1], has_sep_line=True, strict=False)
    first_line = next(file.lines(), "")
    if max(map(first_line.count, _SEPARATORS)) > _WIDEST_SHEET:
        raise limits.COLUMNS.exceeded(f"{file.name}, line 1")
    separators = dict.fromkeys(usual + _SEPARATORS)
    dialects = [_Dialect(file, separator, strict=False) for separator in separators]
    return max(dialects, key=lambda dialect: _fit(dialect, header_row))


def _fit(dialect: _Dialect, header_row: int | None) -> tuple[int, bool, float, int, int]:
    """Rank a separator by the header that it reveals and by how well the rows then line up."""
    sample: list[Row] = []
    size = 0
    try:
        for row in dialect.scan():
            if row.number >= (header_row or 0):
                sample.append(row)
                size += sum(map(len, row.cells)) + len(row.cells)
            if len(sample) == SAMPLE_ROWS or size > _SAMPLE_CHARACTERS:
                break
    except InputError:  # the full reading reports it, if this separator is the right one
        pass
    if not sample:
        return 0, False, 0, 0, 0
    position = 0 if header_row else find_header(sample).position
    names, table = sample[position].cells, sample[position:]
    aligned = sum(len(row.cells) == len(names) for row in table) / len(table)
    return count_familiar(names), len(names) > 1, aligned, -position, len(names)
