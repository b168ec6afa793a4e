"""Options, exit codes and output that the commands share."""

import sys
from collections.abc import Iterable
from enum import IntEnum
from pathlib import Path
from typing import Annotated

import typer

from evalign.core.errors import InputError
from evalign.core.text import printable


class ExitCode(IntEnum):
    OK = 0
    FAILED = 1
    BAD_INPUT = 2
    UNMEASURED = 3


AsJson = Annotated[bool, typer.Option("--json", help="Print the result as one JSON document.")]
Model = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The judge: openai/NAME, anthropic/NAME, azure/, gemini/, openrouter/, ollama/, "
        "a name from evalign.yaml, or local. Default: EVALIGN_MODEL.",
    ),
]
BaseUrl = Annotated[str | None, typer.Option(metavar="URL", help="Where the model is served.")]
ApiKeyEnv = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The environment variable with the key for --base-url."),
]
Funcs = Annotated[
    str | None, typer.Option(metavar="MODULE", help="A module of your own distance functions.")
]
CaseConfig = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Custom evaluators that cases may name.")
]
TraceFile = Annotated[
    Path, typer.Argument(metavar="TRACE", help="A trace file, in any known format.")
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The text encoding, where it is not UTF-8.")
]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")]
HeaderRow = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="The row that holds the column names.")
]


def note(message: str) -> None:
    """Tell the user something that is no part of the result."""
    print(printable(message), file=sys.stderr, flush=True)


def print_json(document: object) -> None:
    from evalign.core.jsontext import to_json

    print(to_json(document, indent=True))


def named_values(option: str, form: str, entries: Iterable[str] | None) -> dict[str, str]:
    """Read a repeated NAME=VALUE option."""
    values: dict[str, str] = {}
    for entry in entries or ():
        name, _, value = (part.strip() for part in entry.partition("="))
        if not name or not value:
            raise InputError(f"{option} {entry}: write it as {option} {form}.")
        if name in values:
            raise InputError(f"{option} names '{name}' twice. Keep one.")
        values[name] = value
    return values
