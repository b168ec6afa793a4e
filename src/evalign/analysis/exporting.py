"""An evaluation as a flat table: the data as it came, then a few columns per computed one."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import Connection

from evalign.analysis.grading import grading_cells
from evalign.analysis.summaries import NOT_RUN
from evalign.columns.config import parse_spec
from evalign.evaluators.score import GENERATED_SUFFIXES, RESULT_SUFFIXES
from evalign.store.database import Store
from evalign.store.entries import read_entries
from evalign.store.evaluations import DATA, EVALUATOR, StoredColumn
from evalign.store.results import Result, read_failed_reruns, read_results

_PAGE_ROWS = 256
_NEVER_RUN = Result(0, "error", False, None, NOT_RUN, "This cell has not been run yet.", None)
_STALE = Result(0, "error", False, None, "stale", "Its inputs have changed; run it again.", None)


class ExportPart(NamedTuple):
    """The exported columns that one stored column gives."""

    names: list[str]
    read: Callable[[Connection, Sequence[int]], list[Sequence[Any]]]


def part_of(
    column: StoredColumn, run_id: int | None = None, *, as_imported: bool = True
) -> ExportPart:
    """`as_imported` keeps the file's own headings, even repeated or empty ones."""
    if column.kind == DATA:
        heading = column.header if as_imported and column.header is not None else column.name
        return _data_part(column, heading, run_id)
    return (_evaluator_part if column.kind == EVALUATOR else _generated_part)(column, run_id)


def flat_table(
    store: Store, parts: Sequence[ExportPart], rows: Sequence[int]
) -> tuple[list[str], Iterator[list[Any]]]:
    def stream() -> Iterator[list[Any]]:
        for start in range(0, len(rows), _PAGE_ROWS):
            with store.read() as connection:
                page = [part.read(connection, rows[start : start + _PAGE_ROWS]) for part in parts]
            yield from (list(chain.from_iterable(row)) for row in zip(*page, strict=True))

    return [name for part in parts for name in part.names], stream()


def _data_part(column: StoredColumn, heading: str, run_id: int | None) -> ExportPart:
    def read(connection: Connection, rows: Sequence[int]) -> list[Sequence[Any]]:
        entries = read_entries(connection, column.id, rows, run_id)
        return [(entries.get(row),) for row in rows]

    return ExportPart([heading], read)


def _generated_part(column: StoredColumn, run_id: int | None) -> ExportPart:
    def read(connection: Connection, rows: Sequence[int]) -> list[Sequence[Any]]:
        return [
            (r.content, r.status, r.reason, r.error)
            for r in _current(connection, column, rows, run_id)
        ]

    return ExportPart([column.name + end for end in GENERATED_SUFFIXES], read)


def _evaluator_part(column: StoredColumn, run_id: int | None) -> ExportPart:
    spec = parse_spec(column.spec)
    scale, threshold = spec.scale, spec.threshold
    assert scale is not None
    assert threshold is not None
    grading = grading_cells(scale, threshold)

    def cells(result: Result) -> Sequence[Any]:
        value, label = result.value, result.label
        if label is not None:
            passed = threshold.passes(label) if scale.has_pass_rule else None
            return label, passed, result.status, result.reason, None, *grading
        if value is None:
            return None, None, result.status, result.reason, result.error, *grading
        shown = bool(value) if scale.kind == "boolean" else int(value) if value % 1 == 0 else value
        passed = threshold.passes(value) if scale.has_pass_rule else None
        return shown, passed, result.status, result.reason, None, *grading

    return ExportPart(
        [column.name + end for end in RESULT_SUFFIXES],
        lambda connection, rows: list(map(cells, _current(connection, column, rows, run_id))),
    )


def _current(
    connection: Connection, column: StoredColumn, rows: Sequence[int], run_id: int | None
) -> list[Result]:
    found = read_results(connection, column.id, rows, run_id)
    failures = read_failed_reruns(connection, column.id, rows)
    for row in failures.keys() & found.keys():
        if run_id is None or failures[row].run_id <= run_id:
            marker = f"[From an earlier run. The latest run failed: {failures[row].reason}]"
            found[row] = found[row]._replace(reason=f"{marker} {found[row].reason}".rstrip())
    return [_STALE if r.stale else r for r in (found.get(row, _NEVER_RUN) for row in rows)]
