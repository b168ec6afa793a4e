"""What the data columns of a table hold, as far as that tells which case a row is."""

from array import array
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from evalign.evaluators.variables import is_question, role_of
from evalign.tables.cell_values import read_keys, read_numbers
from evalign.tables.columns import fold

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
