"""The text of a workbook cell, and where text goes that is too long for one."""

import re
from datetime import date, time, timedelta
from decimal import Decimal

from python_calamine import CellError

from evalign.tables.values import moment_text
from evalign.tables.xlsx_parts import NumberFormat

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
