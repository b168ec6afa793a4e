"""Reading a judge's column and the human labels from a table."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from evalign.analysis import pairing
from evalign.analysis.agreement import AgreementReport, check_judge
from evalign.analysis.compared_columns import namesake_notes
from evalign.analysis.contents import ID_COLUMNS, INPUTS, Kind
from evalign.analysis.copies import Copies, find_copies
from evalign.analysis.measures import Contents, locate, read_measure, read_table
from evalign.core.errors import InputError
from evalign.core.jsontext import as_text
from evalign.core.remedies import option
from evalign.core.text import shorten
from evalign.evaluators.scales import Threshold
from evalign.tables.cell_values import read_keys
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
        raise InputError(f"Name at least one column of human labels with {option('human')}.")
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Column '{twice[0]}' is named twice, and would only agree with itself.")
    key = key or next(iter(pairing.shared_columns([table], ID_COLUMNS)), None)
    methods = [column for name in names[1:] if (column := _choice_column(table, name))]
    cells, contents = read_table(table, names, [key, group, by, *methods])

    def labels(name: str) -> list[str | None]:
        return read_keys(cells[locate(table, name)])

    scores, *reviewers = (read_measure(table, cells, name) for name in names)
    report = check_judge(
        scores,
        reviewers,
        judge_pass=judge_pass,
        human_pass=human_pass,
        random_sample=random_sample,
        picked={row for name in methods for row, how in enumerate(cells[name]) if how == "picked"},
        copies=_copies(contents, locate(table, key) if key else None),
        keys=labels(key) if key else None,
        groups=labels(group) if group else None,
        by=(locate(table, by), labels(by)) if by else None,
    )
    report.notes += [*namesake_notes(table, names[0], names), *table.notes]
    _add_outputs(table, report.disagreements[:_QUOTED_ROWS])
    return report


def _choice_column(table: Table, human: str) -> str | None:
    """Find the column in which a studio export says how each labelled row was chosen."""
    column = f"{human.partition('.by.')[0]}.chosen"
    return column if column in table.columns else None


def _copies(contents: Contents, key: str | None) -> Copies:
    """A judge's case is an output with its input, so two answers to one question are two cases."""
    kinds = {
        name: Kind.TEXT if own.kind is Kind.OUTPUT else own.kind for name, own in contents.items()
    }
    inputs = [name for name, kind in kinds.items() if kind in INPUTS]
    if not inputs and key in contents:
        inputs = [key]
    return find_copies(kinds, lambda name: contents[name].hashes, inputs, are_samples=lambda: False)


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
