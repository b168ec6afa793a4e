"""What `score`, `compare` and `agreement` share."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalign.cli.common import print_json
from evalign.core.errors import InputError
from evalign.core.files import check_writable

if TYPE_CHECKING:
    from evalign.api.statistics_result import StatisticsResult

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


def check_destination(path: Path | None, inputs: Iterable[Path]) -> None:
    """Refuse, before any work, a file that cannot be written or is one of the datasets."""
    if path is None:
        return
    if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
        raise InputError(f"{path}: writing here would replace the dataset. Name another file.")
    check_writable(path)


def report(result: "StatisticsResult", as_json: bool, html: Path | None = None) -> None:
    if html:
        result.save_html(html)
    if as_json:
        print_json(result.to_dict())
    else:
        result.show()
