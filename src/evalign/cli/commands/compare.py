"""`evalign compare`."""

from pathlib import Path
from typing import Annotated

import typer

from evalign.cli.common import AsJson, Encoding, ExitCode, HeaderRow, Sheet, note
from evalign.cli.statistics_options import By, Group, Html, check_destination, report
from evalign.core.errors import InputError


def register(app: typer.Typer) -> None:
    app.command()(compare)


def compare(
    base: Annotated[Path, typer.Argument(help="The scored table of the present version.")],
    others: Annotated[list[Path], typer.Argument(help="Those of the versions to judge.")],
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="What to compare; repeatable. Write NAME=OTHER if the column has another name "
            "after the base. Default: every evaluator's column.",
        ),
    ] = None,
    key: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="What identifies a row; repeatable. Default: an id."),
    ] = None,
    lower_is_better: Annotated[
        bool | None,
        typer.Option(
            "--lower-is-better/--higher-is-better",
            help="Needed for plain numbers. Scored files record their direction.",
        ),
    ] = None,
    lower_column: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Also compare this column, in which lower is better."),
    ] = None,
    higher_column: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Also compare this column, in which higher is better."),
    ] = None,
    repeats: Annotated[
        bool, typer.Option("--repeats", help="Average the rows that share a key.")
    ] = False,
    group: Group = None,
    by: By = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
    encoding: Encoding = None,
    html: Html = None,
    as_json: AsJson = False,
) -> None:
    """Tell whether scored versions are better or worse than a base.

    Ends with 1 if one is worse by more than chance explains; with 3 if a paired cell is an error.
    """
    from evalign.api import comparing

    if (lower_column or higher_column) and lower_is_better is not None:
        raise InputError(
            "Give the direction either for each column (--lower-column, --higher-column) or for "
            "all of them (--lower-is-better, --higher-is-better)."
        )
    check_destination(html, [base, *others])
    result = comparing.compare(
        base,
        *others,
        column=column,
        key=key,
        lower_is_better=lower_column or lower_is_better,
        higher_is_better=higher_column,
        group=group,
        by=by,
        repeats=repeats,
        sheet=sheet,
        header_row=header_row,
        encoding=encoding,
    )
    report(result, as_json, html)
    if result.errors:
        note(f"Paired cells that are errors: {result.errors:,}. Score again to fill them in.")
        raise typer.Exit(ExitCode.UNMEASURED)
    raise typer.Exit(ExitCode.FAILED if result.verdict == "worse" else ExitCode.OK)
