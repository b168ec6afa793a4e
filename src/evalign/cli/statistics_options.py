"""What `compare` and `agreement` share."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalign.cli.common import print_json
from evalign.core.errors import InputError

if TYPE_CHECKING:
    from evalign.api.statistics_result import StatisticsResult
from evalign.core.files import check_writable

Group = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN",
        help="Rows that share this column, such as one document's, are not independent evidence.",
    ),
]
By = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="Also show the result for each of its values.")
]
Html = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the report as a page.")]


def check_html(html: Path | None, inputs: Iterable[Path]) -> None:
    if html is None:
        return
    if html.exists() and any(path.exists() and html.samefile(path) for path in inputs):
        raise InputError(f"--html {html} would overwrite the data. Name another file.")
    check_writable(html)


def report(result: "StatisticsResult", html: Path | None, as_json: bool) -> None:
    if html:
        result.save_html(html)
    if as_json:
        print_json(result.to_dict())
    else:
        result.show()
