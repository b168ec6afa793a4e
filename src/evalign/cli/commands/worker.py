"""`evalign worker`."""

from typing import Annotated

import typer

from evalign.cli.common import OfferedFuncs, offer_evaluators


def register(app: typer.Typer) -> None:
    app.command()(worker)


def worker(
    concurrency: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, help="Most model calls at once. Default: adapts, up to 128."
        ),
    ] = None,
    funcs: OfferedFuncs = None,
) -> None:
    """Score what `score --queue` and the studio hand out. Needs PostgreSQL."""
    import asyncio
    import logging

    from evalign.cli.wording import Flags
    from evalign.core.text import printable
    from evalign.store.database import open_store, require_postgres
    from evalign.studio.wording import FormFields

    class PlainText(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            return printable(super().format(record))

    handler = logging.StreamHandler()
    handler.setFormatter(PlainText("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    offer_evaluators(funcs)
    with open_store() as store:
        require_postgres(store, "`evalign worker`")
        from evalign.runs.queue.worker import work

        logging.getLogger("evalign").addHandler(handler)
        logging.getLogger("evalign").setLevel(logging.INFO)
        asyncio.run(work(store, concurrency, [Flags(), FormFields()]))
