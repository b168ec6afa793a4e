"""`evalign studio`: the whole workflow in a browser."""

from typing import Annotated

import typer

from evalign.cli.common import OfferedFuncs, note, offer_evaluators


def register(app: typer.Typer) -> None:
    app.command()(studio)


def studio(
    host: Annotated[str, typer.Option(metavar="H", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        int | None,
        typer.Option(metavar="P", min=0, max=65535, help="Default: 8420, or the next free one."),
    ] = None,
    public_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            envvar="EVALIGN_PUBLIC_URL",
            help="Its address behind a proxy. This, or a host other than loopback, needs accounts.",
        ),
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open it.")] = False,
    funcs: OfferedFuncs = None,
) -> None:
    """Open the studio: import a table, score it, review it and see every run."""
    from evalign.studio.server import serve

    offer_evaluators(funcs)
    serve(host, port, public_url, browser=not no_browser, tell=note)
