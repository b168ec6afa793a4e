"""The `evalign` command: finds the subcommands and turns failures into exit codes."""

import io
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from evalign import __version__
from evalign.cli import commands
from evalign.cli.common import ARGUMENTS, ExitCode, note
from evalign.cli.repeated_options import refuse_repeated_options
from evalign.cli.wording import Flags
from evalign.core.errors import EvalignError, InputError
from evalign.core.remedies import worded_by


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"evalign {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Tell whether an LLM app or agent got better, and how far to trust that answer.

    New here? Run `evalign demo`; it needs no key.
    """


def build_app() -> typer.Typer:
    # Plain help: drawing it with Rich would double the start-up time.
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_root)
    for module in pkgutil.iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}").register(app)
    refuse_repeated_options(app)
    return app


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe gets UTF-8 whatever the locale, as JSON requires.
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    ARGUMENTS.set(sys.argv[1:] if arguments is None else arguments)
    try:
        with worded_by(Flags()):
            build_app()(arguments, prog_name="evalign")
    except EvalignError as error:
        note(f"Error: {error}")
        sys.exit(ExitCode.BAD_INPUT if isinstance(error, InputError) else ExitCode.UNMEASURED)
