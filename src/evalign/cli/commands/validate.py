"""`evalign validate`: find the faults in case files without running anything."""

from pathlib import Path
from typing import Annotated

import typer

from evalign.cli.common import AsJson, CaseConfig, ExitCode, Funcs, note, print_json


def register(app: typer.Typer) -> None:
    app.command()(validate)


def validate(
    cases: Annotated[
        list[Path], typer.Argument(metavar="CASE...", help="Case files, or folders of them.")
    ],
    funcs: Funcs = None,
    config: CaseConfig = None,
    as_json: AsJson = False,
) -> None:
    """Check case files, naming the line of each fault."""
    import sys
    from contextlib import redirect_stdout

    from evalign.api.validation import faults_by_path, load_functions
    from evalign.core.text import counted
    from evalign.runs.testing.judging import known_functions

    with redirect_stdout(sys.stderr):  # what the user's module prints is no part of the result
        faults = faults_by_path(cases, known_functions(*load_functions(funcs), config))
    errors = [fault for fault in faults.values() if fault]
    for error in errors:
        note(f"Error: {error}")
    if as_json:
        listed = [
            {"path": path, "valid": not fault, "error": fault} for path, fault in faults.items()
        ]
        print_json({"valid": not errors, "cases": listed})
    else:
        print(f"Valid: {len(faults) - len(errors):,} of {counted(len(faults), 'case')}.")
    raise typer.Exit(ExitCode.BAD_INPUT if errors else ExitCode.OK)
