"""`evalign agreement`."""

from pathlib import Path
from typing import Annotated

import typer

from evalign.cli.common import AsJson, Encoding, ExitCode, HeaderRow, Sheet, note
from evalign.cli.statistics_options import By, Group, Html, check_destination, report


def register(app: typer.Typer) -> None:
    app.command()(agreement)


def agreement(
    file: Annotated[Path, typer.Argument(help="A table with a judge's scores and human labels.")],
    judge: Annotated[
        str, typer.Option(metavar="COLUMN", help="The judge's scores, verdicts or labels.")
    ],
    human: Annotated[
        list[str], typer.Option(metavar="COLUMN", help="Human labels; once for each reviewer.")
    ],
    judge_pass: Annotated[
        str | None, typer.Option(metavar="RULE", help='The scores that pass, such as "> 0.5".')
    ] = None,
    human_pass: Annotated[
        str | None,
        typer.Option(metavar="RULE", help='The labels that pass, such as ">= 4" or false.'),
    ] = None,
    random_sample: Annotated[
        bool,
        typer.Option(
            "--random-sample",
            help="The labelled rows were drawn at random: add the corrected pass rate.",
        ),
    ] = False,
    key: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="What to list disagreements by. Default: an id."),
    ] = None,
    group: Group = None,
    by: By = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
    encoding: Encoding = None,
    html: Html = None,
    as_json: AsJson = False,
) -> None:
    """Check a judge against human labels."""
    from evalign.api import agreement as api

    check_destination(html, [file])
    result = api.agreement(
        file,
        judge=judge,
        human=human,
        judge_pass=judge_pass,
        human_pass=human_pass,
        random_sample=random_sample,
        key=key,
        group=group,
        by=by,
        sheet=sheet,
        header_row=header_row,
        encoding=encoding,
    )
    report(result, as_json, html)
    if errors := result.report.errors:
        note(f"Labelled rows on which the judge failed: {errors:,}. Score again to fill them in.")
        raise typer.Exit(ExitCode.UNMEASURED)
