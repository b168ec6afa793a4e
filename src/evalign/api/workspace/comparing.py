"""Two evaluations, row by row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from evalign.api.workspace.base import Id, Input, Workspace, found
from evalign.api.workspace.cells import Row, read_rows
from evalign.api.workspace.evaluations import Sheet, get_sheet, reading
from evalign.api.workspace.views import grading
from evalign.core.errors import InputError
from evalign.runs.comparing_tables import compare_tables
from evalign.runs.comparison_results import ComparisonReport
from evalign.runs.scoring.exporting import flat_table, part_of
from evalign.store.evaluations import DATA, EVALUATOR, StoredColumn
from evalign.store.results import tally
from evalign.tables.table import Table


class Against(Input):
    base: Id
    """The evaluation to compare with."""
    key: Annotated[str, Field(max_length=1000)] = ""
    """The column that pairs rows. By default an id column, or else the input."""


@dataclass(frozen=True)
class Side:
    """One evaluation's part in the rows that an evaluator scores worse than before."""

    sheet: Sheet
    column: StoredColumn
    rows: list[Row]


@dataclass(frozen=True)
class Regressions:
    total: int
    base: Side
    other: Side


def compare_evaluations(
    workspace: Workspace, evaluation_id: int, against: Against
) -> ComparisonReport:
    """Compare the evaluators that have the same name in both."""
    base, other = get_sheet(workspace, against.base), get_sheet(workspace, evaluation_id)
    pairs, notes = _shared_evaluators(workspace, base, other)
    names = [base.evaluation.name, other.evaluation.name]
    if names[0] == names[1]:
        names[0] += " (base)"
    report = compare_tables(
        {
            name: _table(workspace, name, sheet, [pair[side] for pair in pairs])
            for side, (name, sheet) in enumerate(zip(names, (base, other), strict=True))
        },
        columns=[column.name for column, _ in pairs],
        key=[against.key] if against.key else [],
        lower_is_better=[c.name for c, _ in pairs if not grading(c)[0].higher_is_better],
        group=None,
        by=None,
        repeats=False,
    )
    report.notes += notes
    return report


def regressed_rows(
    workspace: Workspace, evaluation_id: int, base_id: int, report: ComparisonReport, *, most: int
) -> list[Regressions]:
    """For each evaluator that has any, the rows that lost the most."""

    def side(side_id: int, name: str, rows: Sequence[int]) -> Side:
        with reading(workspace, side_id) as (connection, sheet):
            column = found(next((c for c in sheet.columns if c.name == name), None), "column")
            return Side(sheet, column, read_rows(connection, sheet, rows))

    partners, listed = report.pairings[0].rows, []
    for entry in report.comparisons:
        if pairs := [partners[key] for key, _, _ in entry.regressions(most)]:
            before, after = zip(*pairs, strict=True)
            sides = side(base_id, entry.column, before), side(evaluation_id, entry.column, after)
            listed.append(Regressions(entry.comparison.regressed, *sides))
    return listed


def _shared_evaluators(
    workspace: Workspace, base: Sheet, other: Sheet
) -> tuple[list[tuple[StoredColumn, StoredColumn]], list[str]]:
    twins = {column.name: column for column in other.of_kind(EVALUATOR)}
    pairs, notes = [], []
    for column in base.of_kind(EVALUATOR):
        if (twin := twins.get(column.name)) is None:
            continue
        with workspace.store.read() as connection:
            is_scored = all(tally(connection, each.id).scored for each in (column, twin))
        if not is_scored:
            notes.append(f"'{column.name}' is left out: it has not been run in both.")
        elif grading(column)[0] != grading(twin)[0]:
            notes.append(f"'{column.name}' is left out: its scale is not the same in both.")
        else:
            pairs.append((column, twin))
            deciding = ("use", "prompt", "model", "params", "settings")
            if apart := [key for key in deciding if column.spec.get(key) != twin.spec.get(key)]:
                notes.append(
                    f"The two '{column.name}' differ in {' and '.join(apart)}, so a change may "
                    "come from the judge and not from the outputs."
                )
    if not pairs:
        advice = "These have no evaluator in common. Add and run one of the same name in both."
        raise InputError(" ".join(notes) or advice)
    return pairs, notes


def _table(workspace: Workspace, name: str, sheet: Sheet, scored: Sequence[StoredColumn]) -> Table:
    parts = [part_of(column, as_imported=False) for column in (*sheet.of_kind(DATA), *scored)]
    rows = range(sheet.evaluation.row_count)
    headers = [heading for part in parts for heading in part.names]
    return Table(name, headers, lambda: flat_table(workspace.store, parts, rows)[1], len(rows))
