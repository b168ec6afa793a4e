"""`evalign evaluators`."""

from typing import Annotated

import typer

from evalign.cli.common import AsJson, print_json


def register(app: typer.Typer) -> None:
    app.command()(evaluators)


def evaluators(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="The one to show.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the system evaluators and those of installed packages, or show one with its prompt."""
    from evalign.evaluators.registry import system_evaluator, system_evaluators
    from evalign.reports.evaluators import describe, print_evaluator, print_evaluators

    if name is not None and as_json:
        print_json(describe(system_evaluator(name)))
    elif name is not None:
        print_evaluator(system_evaluator(name))
    elif as_json:
        print_json([describe(definition) for definition in system_evaluators().values()])
    else:
        print_evaluators(system_evaluators().values())
