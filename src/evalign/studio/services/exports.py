"""An evaluation as a table to download."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain
from typing import Any, Literal

from sqlalchemy import Connection

from evalign.analysis.exporting import ExportPart, flat_table, part_of
from evalign.store.evaluations import FEEDBACK, StoredColumn
from evalign.studio.services.columns import LABEL_SUFFIXES
from evalign.studio.services.evaluations import Sheet, reading
from evalign.studio.services.labels import LabelCell, choices_of, label_cells
from evalign.studio.services.views import Finder, View
from evalign.studio.services.workspace import Workspace
from evalign.tables.columns import unique_names
from evalign.tables.writing import stream_table

_THUMBS: dict[int | str, str] = {1: "thumbs up", 0: "thumbs down"}


class Export(View):
    format: Literal["csv", "xlsx", "jsonl"] = "csv"


def export_table(workspace: Workspace, evaluation_id: int, export: Export) -> Iterator[bytes]:
    """The rows in view, in their order."""
    with reading(workspace, evaluation_id) as (connection, sheet):
        finder = Finder(workspace, connection, sheet)
        rows = finder.rows(export).tolist()
        parts = [
            _label_part(sheet, column, finder.labels(column).values())
            if column.kind == FEEDBACK
            else part_of(column)
            for column in sheet.columns
        ]
    chunks = stream_table(export.format, *flat_table(workspace.store, parts, rows))
    # What a workbook cannot hold is refused here, rather than as a download that breaks off.
    return chain([next(chunks)], chunks)


def _label_part(sheet: Sheet, column: StoredColumn, labelled: Iterable[LabelCell]) -> ExportPart:
    """What the reviewers say together, then each one's current and stale labels."""
    labels = [label for cell in labelled for label in cell.labels]
    reviewers = sorted({label.reviewer for label in labels})
    apart = reviewers if len(reviewers) > 1 else []
    outdated = sorted({label.reviewer for label in labels if not label.is_current})
    takes_verdicts = bool(choices_of(column))

    def fields(cell: LabelCell) -> Sequence[Any]:
        current = {label.reviewer: label.value for label in cell.current}
        # `evalign agreement` refuses a verdict that is marked so, and a stale one can never count.
        stale = {
            label.reviewer: f"{_THUMBS.get(label.value, label.value)} (stale)"
            if takes_verdicts
            else label.value
            for label in cell.labels
            if not label.is_current
        }
        return *_together(cell, takes_verdicts), *map(current.get, apart), *map(stale.get, outdated)

    def read(connection: Connection, rows: Sequence[int]) -> list[Sequence[Any]]:
        return list(map(fields, label_cells(connection, sheet, column, rows).values()))

    own = [f"{column.name}.by.{name}" for name in apart]
    own += [f"{column.name}.stale.{name}" for name in outdated]
    # The data may be an earlier export, with columns of these names.
    taken = [each.name for each in sheet.columns]
    own = unique_names([*taken, *own])[len(taken) :]
    return ExportPart([column.name + end for end in LABEL_SUFFIXES] + own, read)


def _together(cell: LabelCell, takes_verdicts: bool) -> Sequence[Any]:
    """The values for `LABEL_SUFFIXES`."""
    labels = cell.current or cell.labels
    if not labels:
        return [None] * len(LABEL_SUFFIXES)
    return (
        cell.verdict() if takes_verdicts else cell.text,
        ", ".join(label.reviewer for label in labels),
        datetime.fromtimestamp(labels[-1].labelled_at, UTC).isoformat(timespec="seconds"),
        "random" if all(label.chosen == "random" for label in labels) else "picked",
        "tied" if takes_verdicts and cell.is_tied else "labelled" if cell.current else "stale",
    )
