"""Rich consoles, tables and progress bars in which users' text is never markup."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from evalign.core.text import printable

_PIPED_WIDTH = 160


def console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else _PIPED_WIDTH
    return Console(
        file=stream, width=width, markup=False, emoji=False, highlight=False, force_jupyter=False
    )


def text(value: object, style: str = "") -> Text:
    return value if isinstance(value, Text) else Text(printable(str(value)), style=style)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """Build a table whose cells wrap and are never cut."""
    built = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        built.add_column(text(heading), overflow="fold")
    for row in rows:
        built.add_row(*map(text, row))
    return built


@contextmanager
def progress_bar(label: str, unit: str) -> Iterator[Callable[[int, int], None]]:
    """Yield `update(done, total)`. It draws a bar with rate and ETA where stderr is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return

    from rich import progress

    columns = (
        progress.TextColumn(label),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.fields[rate]}"),
        progress.TextColumn("ETA"),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns, console=console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(label, total=None, rate="")

        def update(done: int, total: int) -> None:
            speed = bar.tasks[0].speed
            bar.update(task, completed=done, total=total, rate=f"{speed or 0:,.1f} {unit}/s")

        yield update
