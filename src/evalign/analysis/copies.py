"""Finding the rows that are copies or samples of one case, which are not independent evidence."""

from array import array
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from evalign.core.text import counted
from evalign.evaluators.variables import is_question, role_of
from evalign.tables.cell_values import read_keys, read_numbers
from evalign.tables.columns import fold, quoted

ID_COLUMNS = (
    *("id", "case_id", "case", "datapoint", "key", "uid", "uuid"),
    *("row_id", "example_id", "sample_id", "test_id", "question_id", "query_id", "task_id"),
)
SAMPLE_ROWS = 256
"""How many of a column's first cells decide its kind."""
EMPTY = hash("")

_ID_NAMES = frozenset(map(fold, ID_COLUMNS))
_RUN_DETAILS = frozenset(map(fold, ("trace_id", "run_id", "request_id", "timestamp", "created_at")))
_SENTENCE_SPACES, _SENTENCE_LETTERS = 5, 40


class Kind(Enum):
    ID = auto()
    QUESTION = auto()
    """An input, by its name."""
    PROMPT = auto()
    """Probably an input, though a column named `prompt` or `text` may differ between versions."""
    REFERENCE = auto()
    OUTPUT = auto()
    TEXT = auto()
    """Sentences, under a name that does not say what they are."""
    LABEL = auto()
    NUMBER = auto()


INPUTS = (Kind.QUESTION, Kind.PROMPT)


@dataclass(frozen=True, slots=True)
class Content:
    """One data column. Only hashes of its cells are kept, because the cells may be long."""

    kind: Kind
    hashes: "array[int]"


def data_columns(columns: Sequence[str], measured: Collection[str]) -> list[str]:
    """Leave out the measured columns, all evaluators, and details such as NAME.status."""
    present = set(columns)
    scores = {*measured, *(name for name in columns if f"{name}.passed" in present)}
    owners = {*scores, *(name for name in columns if f"{name}.status" in present)}
    details = tuple(f"{name}." for name in owners)
    return [name for name in columns if name not in scores and not name.startswith(details)]


def kind_of(name: str, sample: Sequence[Any], *, is_generated: bool = False) -> Kind:
    folded, role = fold(name), role_of(name)
    if folded in _ID_NAMES or folded in _RUN_DETAILS:
        return Kind.ID
    if folded == "input" or is_question(name):
        return Kind.QUESTION
    if is_generated or role == "output":
        return Kind.OUTPUT
    if role == "input" or folded == "text":
        return Kind.PROMPT
    if role == "ground_truth":
        return Kind.REFERENCE
    texts = list(set(filter(None, read_keys(sample))))
    numbers, doubtful = read_numbers(texts)
    if numbers.count(None) == len(doubtful):
        return Kind.NUMBER
    if sum(text.endswith(("?", "？", "؟")) for text in texts) > len(texts) / 2:
        return Kind.PROMPT
    long = sum(
        len(text) >= _SENTENCE_LETTERS or text.count(" ") >= _SENTENCE_SPACES for text in texts
    )
    return Kind.TEXT if long > len(texts) / 2 else Kind.LABEL


def hash_cells(cells: Iterable[Any]) -> list[int]:
    """Hash cells so that they still match after a spreadsheet has saved them."""
    return [hash(text.replace("\r\n", "\n")) if text else EMPTY for text in read_keys(list(cells))]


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
