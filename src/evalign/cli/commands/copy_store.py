"""`evalign copy-store`."""

import os
from typing import Annotated

import typer

from evalign.cli.common import AsJson, note, print_json


def register(app: typer.Typer) -> None:
    app.command("copy-store")(copy_store)


def copy_store(
    url: Annotated[
        str,
        typer.Argument(
            metavar="URL",
            envvar="EVALIGN_DATABASE_URL",
            help="An empty database: postgresql://USER:PASSWORD@HOST/DATABASE.",
        ),
    ],
    as_json: AsJson = False,
) -> None:
    """Copy the embedded store into PostgreSQL, whole."""
    from evalign.core.text import counted
    from evalign.reports.terminal import progress_bar
    from evalign.store.copying import copy_embedded_store

    with progress_bar("Copying", "rows") as progress:
        copy = copy_embedded_store(url, progress)
    if as_json:
        print_json({"source": copy.source, "target": copy.target, "rows": copy.rows})
    else:
        total = counted(sum(copy.rows.values()), "row")
        print(f"Copied {total} from {copy.source} to {copy.target}, and checked the counts.")
    if url != os.environ.get("EVALIGN_DATABASE_URL"):
        note("Set EVALIGN_DATABASE_URL to use it.")
    note("The embedded store is left as it was.")
    if copy.secret_file:
        note(
            f"Stored keys stay encrypted with {copy.secret_file}, which is not copied. Give the "
            "studio and every worker its content as EVALIGN_SECRET_KEY."
        )
    elif copy.rows.get("connections"):
        note("If you have stored keys, give the studio and every worker this EVALIGN_SECRET_KEY.")
