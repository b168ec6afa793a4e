"""`evalign forget`."""

from functools import partial
from typing import Annotated

import typer

from evalign.cli.common import AsJson, ExitCode, named_values, note, print_json
from evalign.core.errors import InputError


def register(app: typer.Typer) -> None:
    app.command("forget")(forget)


def forget(
    text: Annotated[
        str | None, typer.Option(help="Erase all that holds this text, in any letter case.")
    ] = None,
    where: Annotated[
        str | None,
        typer.Option(
            metavar="NAME=VALUE", help="Erase rows with this cell and traces with this attribute."
        ),
    ] = None,
    older_than: Annotated[
        str | None, typer.Option(metavar="AGE", help="Erase all that is older, such as 30d or 12h.")
    ] = None,
    project: Annotated[
        str | None, typer.Option(metavar="NAME", help="Look only in this project.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count what would go.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Erase without asking.")] = False,
    as_json: AsJson = False,
) -> None:
    """Erase data from the store for good: by text, by attribute or by age."""
    from evalign.api import forgetting

    attribute = None if where is None else named_values("--where", "NAME=VALUE", [where])
    erase = partial(
        forgetting.forget, text=text, where=attribute, older_than=older_than, project=project
    )
    if not (dry_run or yes) and not (preview := erase(dry_run=True)).is_empty:
        note(str(preview))
        if not _is_confirmed():
            raise InputError("Nothing was erased. Answer y, or give --yes.")
    receipt = erase(dry_run=dry_run)
    if as_json:
        print_json(receipt.to_dict())
    else:
        print(receipt)
    if receipt.left_in and not dry_run:
        raise typer.Exit(ExitCode.UNMEASURED)


def _is_confirmed() -> bool:
    try:
        return typer.confirm("This cannot be undone. Erase?", err=True)
    except typer.Abort:
        return False
