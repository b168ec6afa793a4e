"""What every reader returns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from evalign.core.errors import InputError
from evalign.tables import limits
from evalign.tables.columns import unique_names


@dataclass
class Table:
    """A table that has been checked from end to end, so no row fails once work has begun.

    `headers` are the names as the source spells them; `columns` are trimmed and unique.
    `rows()` streams the rows afresh on each call. `notes` say what was skipped or renamed.
    """

    name: str
    headers: list[str]
    rows: Callable[[], Iterator[list[Any]]]
    row_count: int
    notes: list[str] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    sheet: str | None = None
    header_row: int | None = None
    columns: list[str] = field(init=False)

    def __post_init__(self) -> None:
        if not self.row_count or not self.headers:
            raise no_rows(self.name)
        limits.COLUMNS.check(len(self.headers), self.name)
        self.columns = unique_names(self.headers)
        for number, (header, column) in enumerate(zip(self.headers, self.columns, strict=True), 1):
            if not header.strip():
                self.notes.append(f"Column {number} has no name; it is called '{column}'.")
            elif header.strip() != column:
                self.notes.append(f"Column {number} repeats a name; it is called '{column}'.")


def no_rows(name: str) -> InputError:
    return InputError(f"{name}: the dataset is empty. It needs column names and at least one row.")
