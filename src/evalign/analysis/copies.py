"""Finding the rows that are copies or samples of one case, which are not independent evidence."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass

from evalign.analysis.contents import EMPTY, Kind
from evalign.core.text import counted
from evalign.tables.columns import quoted


@dataclass(frozen=True, slots=True)
class Copies:
    cases: list[Hashable] | None = None
    """Each row's case, or None where the rows are independent."""
    note: str | None = None


def find_copies(
    kinds: Mapping[str, Kind],
    hashes: Callable[[str], Sequence[int]],
    inputs: Collection[str],
    *,
    are_samples: Callable[[], bool],
) -> Copies:
    """Put rows in one case if they have the same `inputs` and the same other text in `kinds`.

    One question about two documents is therefore two cases. Ids, outputs and numbers are ignored,
    since they differ between the runs of one case. Rows without an input are never copies: a
    column of topics alone does not show that two rows are the same.

    A table that holds a single case measures only that case. If `are_samples` says that each row
    is a fresh try at it, the rows are independent evidence about it.
    """
    ignored = (Kind.ID, Kind.OUTPUT, Kind.NUMBER)
    others = [name for name, kind in kinds.items() if name not in inputs and kind not in ignored]
    if not inputs:
        return Copies()
    columns: list[Sequence[int]] = []
    for name in (*inputs, *others):
        columns.append(column := hashes(name))
        if len(set(column)) == len(column):
            return Copies()
    blank = (EMPTY,) * len(inputs)
    first_rows: dict[Hashable, int] = {}
    cases: list[Hashable] = [
        row if cells[: len(inputs)] == blank else first_rows.setdefault(cells, row)
        for row, cells in enumerate(zip(*columns, strict=True))
    ]
    rows, count = len(cases), len(set(cases))
    if count == rows:
        return Copies()
    if count == 1 and are_samples():
        return Copies(
            note=f"All {rows:,} rows have the same {quoted(inputs)}. They count as samples of one "
            "case, so the result holds for that case only."
        )
    return Copies(
        cases,
        f"The {rows:,} rows hold {counted(count, 'case')}, because some repeat the same "
        f"{quoted(inputs)}. The rows of one case count as one piece of evidence.",
    )
