"""Notes on figures that rest on results which a failed rerun left in place."""

from sqlalchemy import Connection

from evalign.core.text import counted
from evalign.store.evaluations import StoredColumn
from evalign.store.results import read_failed_reruns
from evalign.studio.services.evaluations import OpenEvaluation
from evalign.studio.services.views import Mask


def earlier_run_notes(
    connection: Connection,
    opened: OpenEvaluation,
    column: StoredColumn,
    in_view: Mask | None = None,
) -> list[str]:
    """Give a sentence for the column, and for each that it reads, if it holds such results."""
    notes = []
    for each in column.lineage(opened.columns):
        if not each.is_computed:
            continue
        rows = read_failed_reruns(connection, each.id, range(opened.evaluation.row_count))
        if count := len(rows) if in_view is None else int(in_view[list(rows)].sum()):
            notes.append(
                f"{counted(count, 'result')} of '{each.name}' {'is' if count == 1 else 'are'} "
                "from an earlier run, because the latest one failed."
            )
    return notes
