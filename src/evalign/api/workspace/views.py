"""Which rows a search, filters and a sort order select."""

from dataclasses import dataclass
from typing import Annotated, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from sqlalchemy import Connection

from evalign.api.workspace.base import Id, Input, Workspace
from evalign.api.workspace.evaluations import Sheet
from evalign.api.workspace.labels import LabelCell, is_thumbs, labelled_cells
from evalign.core.errors import InputError
from evalign.core.text import printable
from evalign.evaluators.catalog import scale_of, threshold_of
from evalign.evaluators.scales import Scale, Threshold
from evalign.evaluators.specs import parse_spec
from evalign.store import grid
from evalign.store.evaluations import EVALUATOR, FEEDBACK, StoredColumn
from evalign.store.grid import RowNumbers, Scores, State
from evalign.store.runs import cells_written

Mask = NDArray[np.bool_]

TESTS = {
    "pass": "passes",
    "fail": "fails",
    "error": "has an error",
    "not_applicable": "is not applicable",
    "stale": "is stale",
    "missing": "has not run",
    "at_least": "is at least",
    "at_most": "is at most",
    "contains": "contains",
    "equals": "is",
    "empty": "is empty",
    "filled": "is not empty",
    "up": "is thumbs up",
    "down": "is thumbs down",
}
_OF_STATE = ("error", "not_applicable", "stale", "missing")
_OF_SIZE = ("at_least", "at_most")
_OF_TEXT = ("contains", "equals", "empty", "filled")

_Filter = Annotated[
    str, Field(pattern=rf"^[0-9]{{1,9}}:({'|'.join(TESTS)})(:.*)?$", max_length=500)
]


class View(Input):
    q: Annotated[str, Field(max_length=500)] = ""
    """Text to find in any column of text."""
    filter: list[_Filter] = Field(max_length=20, default_factory=list)
    """Each is COLUMN_ID:TEST or COLUMN_ID:TEST:VALUE, and all must hold."""
    sort: Id | None = None
    """A column's id. Empty cells come last."""
    descending: bool = False

    @property
    def is_narrowed(self) -> bool:
        return bool(self.filter or self.q.strip())


V = TypeVar("V", bound=View)


@dataclass(frozen=True)
class Filter:
    written: str
    column: StoredColumn
    test: str
    value: str


def tests_for(column: StoredColumn) -> tuple[str, ...]:
    if column.kind == EVALUATOR:
        return ("pass", "fail", *_OF_STATE, *_OF_SIZE)
    if column.kind == FEEDBACK:
        return (*(("up", "down", "empty", "filled") if is_thumbs(column) else _OF_TEXT), "stale")
    return (*_OF_TEXT, *_OF_SIZE, *(_OF_STATE if column.is_computed else ()))


def filters_of(sheet: Sheet, view: View) -> list[Filter]:
    filters = []
    for written in view.filter:
        column_id, test, value, *_ = *written.split(":", 2), ""
        column = sheet.column(int(column_id))
        if test not in tests_for(column):
            raise InputError(f"'{column.name}' can be filtered by {', '.join(tests_for(column))}.")
        filters.append(Filter(written, column, test, value))
    return filters


def still_valid(sheet: Sheet, view: V) -> V:
    """Drop what names a deleted column, so that an old link still opens."""
    ids = {column.id for column in sheet.columns}
    gone = {name: None for name in ("sort", "human") if getattr(view, name, None) not in ids}
    kept = [each for each in view.filter if int(each.partition(":")[0]) in ids]
    return view.model_copy(update={**gone, "filter": kept})


def grading(column: StoredColumn) -> tuple[Scale, Threshold]:
    spec = parse_spec(column.spec)
    scale, threshold = scale_of(spec), threshold_of(spec)
    assert scale is not None
    assert threshold is not None
    return scale, threshold


def passing(threshold: Threshold, values: NDArray[np.float64]) -> Mask:
    """A verdict depends only on which side of the threshold a value lies. NaN passes nothing."""
    sides = [side for side in (-1, 0, 1) if threshold.passes(threshold.value + side)]
    return np.isin(np.sign(values - threshold.value), sides)


class Finder:
    """Whole columns of one evaluation, each read again only after it has changed."""

    def __init__(self, workspace: Workspace, connection: Connection, sheet: Sheet) -> None:
        self._workspace, self._connection, self._sheet = workspace, connection, sheet
        self._size = sheet.evaluation.row_count
        self._written = cells_written(connection, sheet.evaluation.id)

    def rows(self, view: View) -> RowNumbers:
        order = np.arange(self._size, dtype=np.int32)
        if view.sort is not None:
            filled = self._ascending(self._sheet.column(view.sort))
            rest = order[~self._mask(filled)]
            order = np.concatenate([filled[::-1] if view.descending else filled, rest])
        return order[self.matching(view)[order]]

    def matching(self, view: View) -> Mask:
        mask = np.ones(self._size, bool)
        for each in filters_of(self._sheet, view):
            mask &= self._holds(each.column, each.test, each.value)
        if words := view.q.strip():
            texts = [c for c in self._sheet.columns if "contains" in tests_for(c)]
            mask &= np.any([self._holds(column, "contains", words) for column in texts], axis=0)
        return mask

    def scores(self, column: StoredColumn) -> Scores:
        return self._workspace.remember(
            ("scores", column.id),
            self._version(column),
            lambda: grid.read_scores(self._connection, column.id, self._size),
        )

    def labels(self, column: StoredColumn) -> dict[int, LabelCell]:
        return labelled_cells(self._workspace, self._connection, self._sheet, column)

    def _version(self, column: StoredColumn) -> object:
        written = [self._written.get(each.id) for each in column.lineage(self._sheet.columns)]
        return self._sheet.evaluation.revision, written

    def _mask(self, rows: RowNumbers | list[int]) -> Mask:
        mask = np.zeros(self._size, bool)
        mask[rows] = True
        return mask

    def _ascending(self, column: StoredColumn) -> RowNumbers:
        if column.kind == EVALUATOR:
            values = self.scores(column).values
            scored = np.count_nonzero(~np.isnan(values))
            return np.argsort(values, kind="stable")[:scored].astype(np.int32)
        if column.kind == FEEDBACK:
            keyed = [(cell.text.lower(), row) for row, cell in self.labels(column).items()]
            return np.array([row for text, row in sorted(keyed) if text], np.int32)
        return self._workspace.remember(
            ("order", column.id),
            self._version(column),
            lambda: grid.rows_in_order(self._connection, column),
        )

    def _holds(self, column: StoredColumn, test: str, value: str) -> Mask:
        if test == "empty":
            return ~self._holds(column, "filled", "")
        if column.kind == FEEDBACK:
            cells = self.labels(column).items()
            return self._mask([row for row, cell in cells if _label_holds(cell, test, value)])
        if test in _OF_TEXT:
            return self._workspace.remember(
                (test, column.id),
                (self._version(column), value),
                lambda: self._mask(self._with_text(column, test, printable(value))),
            )
        if test in _OF_SIZE:
            return self._past(column, value, upward=test == "at_least")
        scores = self.scores(column)
        if test in _OF_STATE:
            return np.isin(scores.states, State[test.upper()])
        passes = passing(grading(column)[1], scores.values)
        return passes if test == "pass" else ~passes & ~np.isnan(scores.values)

    def _past(self, column: StoredColumn, written: str, *, upward: bool) -> Mask:
        try:
            bound = float(written.replace(",", "."))
        except ValueError:
            message = f"To filter '{column.name}', give a number, not '{written}'."
            raise InputError(message) from None
        if column.kind != EVALUATOR:
            return self._mask(grid.rows_past(self._connection, column, bound, upward=upward))
        values = self.scores(column).values
        return values >= bound if upward else values <= bound

    def _with_text(self, column: StoredColumn, test: str, value: str) -> RowNumbers:
        if test == "filled":
            return grid.rows_filled(self._connection, column)
        find = grid.rows_equal if test == "equals" else grid.rows_containing
        return find(self._connection, column, value)


def _label_holds(cell: LabelCell, test: str, value: str) -> bool:
    return {
        "up": cell.verdict() == 1,
        "down": cell.verdict() == 0,
        "filled": bool(cell.text),
        "stale": not all(label.is_current for label in cell.labels),
        "contains": value.lower() in cell.text.lower(),
        "equals": value == cell.text,
    }[test]
