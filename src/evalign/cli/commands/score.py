"""`evalign score`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalign.cli.common import (
    ApiKeyEnv,
    AsJson,
    BaseUrl,
    Encoding,
    ExitCode,
    HeaderRow,
    Model,
    Sheet,
    named_values,
    note,
)
from evalign.cli.statistics_options import By, Group, Html, check_destination, report
from evalign.core.errors import InputError

if TYPE_CHECKING:
    from evalign.api.score_result import ScoreResult
    from evalign.api.scoring import ScoreOptions


def register(app: typer.Typer) -> None:
    app.command()(score)


def score(
    data: Annotated[Path, typer.Argument(help="A CSV, XLSX, JSON, JSONL or Parquet file.")],
    evaluator: Annotated[
        list[str] | None,
        typer.Option("--evaluator", "-e", metavar="NAME", help="An evaluator; give it once each."),
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Evaluators and generated columns, in YAML.")
    ] = None,
    mapping: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="VAR=COLUMN", help="The column that a variable reads."),
    ] = None,
    model: Model = None,
    base_url: BaseUrl = None,
    api_key_env: ApiKeyEnv = None,
    concurrency: Annotated[
        int | None, typer.Option(metavar="N", help="Most calls at once. Default: adapts.")
    ] = None,
    max_cost: Annotated[
        float | None, typer.Option(metavar="USD", help="Never spend more than this.")
    ] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Only the first N rows.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the prompts and an estimate; call nothing.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Ask again; ignore the cache.")] = False,
    queue: Annotated[
        bool, typer.Option("--queue", help="Hand the work to `evalign worker` processes.")
    ] = False,
    min_pass_rate: Annotated[
        float | None,
        typer.Option(metavar="R", help="Exit with 1 if any pass rate is below R, from 0 to 1."),
    ] = None,
    group: Group = None,
    by: By = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the rows with their results.")
    ] = None,
    html: Html = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Score a table of outputs with judges, RAG metrics and checks."""
    from evalign.core.sync import run_sync
    from evalign.tables.writing import check_output

    if min_pass_rate is not None and not 0 <= min_pass_rate <= 1:
        raise InputError(f"--min-pass-rate {min_pass_rate:g}: give a share from 0 to 1, as in 0.9.")
    if out:
        check_output(out)
    for path in (out, html):
        check_destination(path, [data])
    options: ScoreOptions = {
        "config": config,
        "mapping": named_values("--map", "VAR=COLUMN", mapping),
        "model": model,
        "base_url": base_url,
        "api_key_env": api_key_env,
        "concurrency": concurrency,
        "max_cost": max_cost,
        "limit": limit,
        "force": force,
        "queue": queue,
        "group": group,
        "by": by,
        "sheet": sheet,
        "header_row": header_row,
        "encoding": encoding,
    }
    if dry_run:
        from evalign.api.scoring import estimate

        report(run_sync(estimate(data, evaluator or (), **options)), as_json)
        return
    try:
        result, told = run_sync(_run(data, evaluator or [], options))
    except KeyboardInterrupt:
        note("Interrupted. Finished cells are kept; the same command resumes.")
        raise
    untold = [line for line in result.notes if line not in told]
    report(result if as_json else replace(result, notes=untold), as_json)
    _save(result, out, html)
    if result.stopped:
        in_view = sys.stdout.isatty() and not as_json  # as the report's headline
        cause = "" if in_view else f"Stopped early: {result.stopped} "
        note(f"{cause}Finished cells are kept; running again resumes.")
    raise typer.Exit(_exit_code(result, min_pass_rate))


async def _run(
    data: Path, evaluators: list[str], options: "ScoreOptions"
) -> "tuple[ScoreResult, list[str]]":
    """Return the result, and the notes that were shown before the run."""
    from evalign.api.scoring import scoring
    from evalign.reports.terminal import progress_bar

    async with scoring(data, evaluators, options) as ready:
        for line in ready.notes:
            note(f"Note: {line}")
        with progress_bar("Scoring", "cells") as progress:
            return await ready.run(progress, note), ready.notes


def _save(result: "ScoreResult", out: Path | None, html: Path | None) -> None:
    for path, save in ((out, result.save), (html, result.save_html)):
        if path and path.exists() and result.stopped and not result.has_scores:
            note(f"Nothing was scored, so {path} is left as it was.")
        elif path:
            save(path)
            note(f"Wrote {path}")


def _exit_code(result: "ScoreResult", min_pass_rate: float | None) -> ExitCode:
    if result.stopped:
        return ExitCode.UNMEASURED
    code = ExitCode.UNMEASURED if result.errors else ExitCode.OK
    for name, column in result.evaluators.items() if min_pass_rate is not None else ():
        if column.pass_rate is None:
            note(f"{name}: nothing was scored, so --min-pass-rate cannot be checked.")
            code = ExitCode.UNMEASURED
        elif min_pass_rate and column.pass_rate < min_pass_rate:
            note(f"{name}: the pass rate {column.pass_rate:.4g} is below {min_pass_rate:g}.")
            code = max(code, ExitCode.FAILED)
    return code
