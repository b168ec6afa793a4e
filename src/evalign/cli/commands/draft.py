"""`evalign draft`: write a case from a good run."""

from pathlib import Path
from typing import Annotated

import typer

from evalign.cli.common import AsJson, TraceFile, note, print_json
from evalign.core.errors import InputError


def register(app: typer.Typer) -> None:
    app.command()(draft)


def draft(
    file: TraceFile,
    trace_id: Annotated[
        str | None, typer.Option("--id", metavar="ID", help="The trace to use. Default: the first.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A new file for the case. Default: print it."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write a case that a recorded run passes, as a start for your own."""
    from evalign.cases.drafting import draft_case
    from evalign.core.files import write_text
    from evalign.core.yamltext import load_yaml
    from evalign.traces.reading import read_traces

    if out and out.exists():
        raise InputError(f"{out}: exists already. Name a new file, or delete this one first.")
    traces = read_traces(file, trace_id)
    case = draft_case(traces[0])
    if len(traces) > 1:
        note(f"Drafted from '{traces[0].id}', the first of {len(traces):,} traces; --id picks one.")
    if out:
        write_text(out, case)
        note(f"Wrote {out}")
    if as_json:
        print_json(load_yaml(case, str(file)))
    elif not out:
        print(case, end="")
