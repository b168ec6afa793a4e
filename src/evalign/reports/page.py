"""A report as sections of lines and tables, drawn alike in a terminal and a browser."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from evalign.reports.wording import VERDICT_STYLES
from evalign.stats import Interval, Verdict

_PROSE_WIDTH = 30  # longer cells are prose, which wraps well


@dataclass(frozen=True, slots=True)
class StyledText:
    """Words in the colour of a verdict."""

    text: str
    tone: Verdict


@dataclass(frozen=True, slots=True)
class Plotted:
    """A figure that a browser also draws, as a dot and its interval on an axis."""

    text: str
    value: float | None
    interval: Interval | None
    axis: Interval

    def place(self, value: float) -> float:
        """Return a position along the axis, from 0 to 100."""
        start, end = self.axis
        return round(min(max((value - start) / (end - start or 1), 0), 1) * 100, 1)


Cell = str | StyledText | Plotted


@dataclass(frozen=True, slots=True)
class Section:
    title: str = ""
    headings: Sequence[str] = ()
    rows: Sequence[Sequence[Cell]] = ()
    lines: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Page:
    title: str
    headline: str | StyledText
    sections: Sequence[Section]
    notes: Sequence[str]


def print_page(page: Page) -> None:
    from rich.text import Text

    from evalign.reports.terminal import console, table, text

    def styled(cell: Cell, style: str = "") -> Text:
        if isinstance(cell, StyledText):
            style = VERDICT_STYLES[cell.tone]
        return text(cell if isinstance(cell, str) else cell.text, style)

    out = console()
    out.print(text(page.title, "dim"))
    out.print(styled(page.headline, "bold"), soft_wrap=True)
    for section in page.sections:
        out.print()
        if section.title:
            out.print(text(section.title, "bold"))
        rows = [[*map(styled, row)] for row in section.rows]
        if _is_cramped(section, out.width):
            for first, *rest in rows:
                out.print(first)
                for heading, cell in zip(section.headings[1:], rest, strict=True):
                    out.print(text(f"  {heading}: ", "dim") + cell)
        elif rows:
            out.print(table(section.headings, rows))
        for line in section.lines:
            out.print(text(line), soft_wrap=True)
    out.print()
    for note in page.notes:
        out.print(text(note, "dim"), soft_wrap=True)


def _is_cramped(section: Section, width: int) -> bool:
    """Tell whether a table would break its figures over lines, and is better listed row by row."""
    columns = zip(section.headings, *section.rows, strict=True)
    widths = [max(len(c if isinstance(c, str) else c.text) for c in column) for column in columns]
    return sum(min(own, _PROSE_WIDTH) + 3 for own in widths) - 3 > width


def page_html(page: Page, *, whole: bool = True) -> str:
    """Return a self-contained document, or without `whole` a fragment for a notebook."""
    from evalign.reports.html import html_environment

    environment = html_environment(Path(__file__).with_name("templates"))
    return environment.get_template("page.html").render(page=page, whole=whole)
