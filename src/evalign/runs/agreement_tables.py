"""Reading a judge's column and the human labels from a table."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from evalign.core.errors import InputError
from evalign.core.jsontext import as_text
from evalign.core.text import shorten
from evalign.evaluators.scales import Threshold
from evalign.runs import pairing
from evalign.runs.agreement import AgreementReport, check_judge
from evalign.runs.cell_values import read_keys
from evalign.runs.measures import locate, read_cells, read_measure
from evalign.tables.reading import Table

_QUOTED_ROWS = 200


def check_table(
    table: Table,
    *,
    judge: str,
    humans: Sequence[str],
    judge_pass: Threshold | None,
    human_pass: Threshold | None,
    random_sample: bool,
    key: str | None,
    group: str | None,
    by: str | None,
) -> AgreementReport:
    names = [locate(table, name) for name in (judge, *humans)]
    if len(names) < 2:
        raise InputError("Name at least one column of human labels with --human.")
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Column '{twice[0]}' is named twice, and would only agree with itself.")
    key = key or next(iter(pairing.shared_columns([table], pairing.ID_COLUMNS)), None)
    cells = read_cells(table, [*names, key, group, by])

    def labels(name: str) -> list[str | None]:
        return read_keys(cells[locate(table, name)])

    scores, *reviewers = (read_measure(table, cells, name) for name in names)
    report = check_judge(
        scores,
        reviewers,
        judge_pass=judge_pass,
        human_pass=human_pass,
        random_sample=random_sample,
        keys=labels(key) if key else None,
        groups=labels(group) if group else None,
        by=(locate(table, by), labels(by)) if by else None,
    )
    report.notes += table.notes
    _add_outputs(table, report.disagreements[:_QUOTED_ROWS])
    return report


def _add_outputs(table: Table, disagreements: Sequence[dict[str, Any]]) -> None:
    """Add the start of the judged text to each entry, where the table has a column of outputs."""
    outputs = pairing.shared_columns([table], ("output", "answer", "response"))
    if not outputs or not disagreements:
        return
    at = table.columns.index(locate(table, outputs[0]))
    by_row = {entry["row"]: entry for entry in disagreements}
    for number, row in enumerate(islice(table.rows(), max(by_row)), 1):
        if number in by_row:
            by_row[number]["output"] = shorten(as_text(row[at]), 200)
