"""`evalign schema`: the JSON Schema of case files, for editors."""

import typer

from evalign.cli.common import print_json


def register(app: typer.Typer) -> None:
    app.command()(schema)


def schema() -> None:
    """Print the JSON Schema of case files, for an editor to complete and check them."""
    from evalign.cases.schema import TestCase

    dialect = "https://json-schema.org/draft/2020-12/schema"
    print_json({"$schema": dialect, **TestCase.model_json_schema()})
