"""`evalign trace`: the steps in a trace file."""

from typing import Annotated

import typer

from evalign.cli.common import AsJson, TraceFile, print_json


def register(app: typer.Typer) -> None:
    app.command()(trace)


def trace(
    file: TraceFile,
    trace_id: Annotated[
        str | None, typer.Option("--id", metavar="ID", help="Show only this trace.")
    ] = None,
    all_keys: Annotated[
        bool, typer.Option("--all-keys", help="List every key of large values.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show a trace's steps, and the keys that a case can use."""
    from evalign.reports.terminal import console
    from evalign.reports.trace_steps import print_traces, traces_document
    from evalign.traces.reading import read_traces
    from evalign.traces.secrets import hide_secrets

    traces = [hide_secrets(found) for found in read_traces(file, trace_id)]
    if as_json:
        print_json(traces_document(traces))
    else:
        print_traces(console(), traces, all_keys=all_keys)
