"""`evalign demo`."""

import typer

from evalign.cli.common import ExitCode
from evalign.core.errors import InputError


def demo() -> None:
    """Test three versions of a small agent and score a dataset. Needs no key."""
    from evalign.cli import demo as example
    from evalign.core.sync import run_sync
    from evalign.reports.terminal import console, text

    out = console()
    if not example.leave_example():
        out.print(f"Using {example.FOLDER}/ as you left it.\n")
    if problem := run_sync(example.embedding_problem()):
        instead = "This time, answers are compared by spelling, and `similarity` is left out."
        out.print(text(f"{problem}\n{instead}\n", "yellow"))
    try:
        out.print(
            text("1. Three versions of a help desk agent answer the same questions\n", "bold")
        )
        tested = run_sync(example.run_tests(by_meaning=not problem))
        tested.show(most_cases=1)
        out.print(
            text("\n2. A table of replies is scored with checks that need no judge\n", "bold")
        )
        scored = run_sync(example.score_replies(by_meaning=not problem))
        scored.show()
    except InputError as error:
        raise InputError(f"{error}\nFor a fresh example, move {example.FOLDER}/ away.") from None

    out.print(text(f"\nEdit anything in {example.FOLDER}/, then run it again:", "bold"))
    out.print(" \\\n    ".join(["  " + example.TEST_COMMAND[0], *example.TEST_COMMAND[1:]]))
    out.print(f"  {example.SCORE_COMMAND}", soft_wrap=True)
    out.print(text("\nTo see every case and score in a browser:", "bold"))
    out.print("  evalign studio")
    # The worse version is meant to fail; only what could not be measured is a fault here.
    if scored.errors or scored.stopped or any(run.errors for run in tested.runs.values()):
        raise typer.Exit(ExitCode.UNMEASURED)
