"""`eval` and `eval_single`."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from evalign.analysis.stored_tests import TestRun, save_outcome
from evalign.api.eval_result import EvalResult
from evalign.api.validation import EvalFuncs, StrPath, known_functions
from evalign.cases.loading import find_cases
from evalign.core.errors import InputError
from evalign.core.files import check_writable
from evalign.core.jsontext import digest
from evalign.core.sync import sync_twin
from evalign.core.text import printable
from evalign.providers.settings import ModelOptions
from evalign.reports.terminal import progress_bar
from evalign.reports.testing.folder import write_folder
from evalign.reports.testing.frames import CONDITION_COLUMNS, Frame, condition_rows
from evalign.reports.testing.layout import Layout
from evalign.reports.testing.terminal import Formatter, format_value
from evalign.runs.outputs import in_home, partial_path
from evalign.runs.supervisor import Progress
from evalign.runs.testing.schedule import DEFAULT_CONCURRENCY, DEFAULT_TIMEOUT, Schedule
from evalign.runs.testing.suite import Suite
from evalign.store.database import open_store
from evalign.targets.agents import Agent, Recorded, as_agent
from evalign.targets.agents.folders import import_path_restored

if TYPE_CHECKING:
    import pandas as pd

    from evalign.columns.config import ConfigSource

_log = logging.getLogger("evalign")

_STOPPED = "Stopped early: %s Finished traces are kept. To continue, call it again with reuse=True."


async def eval(  # noqa: A001
    test_dir: StrPath,
    out_dir: StrPath | None = None,
    agents: Mapping[str, object] | None = None,
    base_agent: str | None = None,
    *,
    reuse: bool = False,
    force_run: bool = False,
    silent: bool = False,
    verbose: bool = True,
    repeats: int = 1,
    concurrency: int = DEFAULT_CONCURRENCY,
    timeout: float | None = DEFAULT_TIMEOUT,
    eval_funcs: EvalFuncs | None = None,
    default_func: str | None = None,
    config: "ConfigSource | None" = None,
    model: str | None = None,
    base_url: str | None = None,
    api_key_env: str | None = None,
    max_cost: float | None = None,
    formatter: Formatter = format_value,
    progress: Progress | None = None,
) -> EvalResult:
    """Test each version in `agents` on the cases below `test_dir`, and compare it with the base.

    Agents run again each time. `reuse` takes the traces of each version's latest run, finished or
    not, and runs the rest. An agent with a declared version is reused unless `force_run` is set.

    `silent` prints nothing. With `verbose=False`, all that is printed or rendered holds statistics
    and no cases. Bad input raises `InputError` before any agent runs.

    `max_cost` is the most US dollars to spend on judges. A run that cannot go on returns what is
    done, with the cause in `stopped`; its unfinished cases are errors. `progress` is called with
    the runs done and to do, in place of the progress bar.
    """
    schedule = Schedule(
        repeats=repeats, concurrency=concurrency, timeout=timeout, reuse=reuse, force=force_run
    )
    with import_path_restored():
        suite = Suite(
            source=Path(test_dir),
            agents=_versions(agents),
            paths=find_cases(Path(test_dir)),
            functions=known_functions(eval_funcs, default_func, config),
            config=config,
            options=ModelOptions(
                model=model, base_url=base_url, api_key_env=api_key_env, max_cost=max_cost
            ),
            schedule=schedule,
            base=base_agent,
        )
        out = None if out_dir is None else Path(out_dir)
        with (
            nullcontext(progress) if silent or progress else progress_bar("Testing", "runs") as bar
        ):
            run, layout = await run_suite(suite, out, progress=bar)
    result = EvalResult(run, layout, verbose=verbose, formatter=formatter)
    if not silent:
        result.show()
        if result.stopped:
            _log.warning(_STOPPED, result.stopped)
    if run.was_interrupted:
        raise asyncio.CancelledError
    return result


async def eval_single(
    agent: object,
    case_path: StrPath,
    log_dir: StrPath | None = None,
    *,
    timeout: float | None = DEFAULT_TIMEOUT,
    eval_funcs: EvalFuncs | None = None,
    default_func: str | None = None,
    config: "ConfigSource | None" = None,
    model: str | None = None,
    base_url: str | None = None,
    api_key_env: str | None = None,
    max_cost: float | None = None,
) -> tuple["pd.DataFrame | None", Path]:
    """Run the agent afresh on one case; return a row for each condition, and the trace's log.

    The frame is None with no alignment; otherwise `frame.attrs` holds the status and distance.
    Why a case failed or could not be measured is logged as a warning.
    """
    source = Path(case_path)
    if source.is_dir():
        raise InputError(f"{source}: is a folder. Name one case, or use eval() for them all.")
    paths = find_cases(source)
    folder = in_home("logs") if log_dir is None else Path(log_dir)
    check_writable(folder / f"{source.stem}.log.yaml")
    with import_path_restored(), open_store() as store:
        suite = Suite(
            source=source,
            paths=paths,
            agents={"agent": as_agent(agent)},
            functions=known_functions(eval_funcs, default_func, config),
            config=config,
            options=ModelOptions(
                model=model, base_url=base_url, api_key_env=api_key_env, max_cost=max_cost
            ),
            schedule=Schedule(timeout=timeout),
            reusable=False,
        )
        run = await suite.run(store, save_outcome)
        if run.was_interrupted:
            raise asyncio.CancelledError
        (case,) = run.cases
        log_path, result = run.write_log(case, folder), case.versions["agent"].worst.result
    if result.status in ("failed", "error"):
        _log.warning("%s: %s. %s", source, result.status, printable(result.explanation))
    if result.alignment is None:
        return None, log_path
    frame = Frame(CONDITION_COLUMNS, list(condition_rows(case.datapoint, result))).to_pandas()
    frame.attrs.update(status=result.status, distance=result.distance, alignment=result.alignment)
    return frame, log_path


eval_sync = sync_twin(eval)
eval_single_sync = sync_twin(eval_single)


async def run_suite(
    suite: Suite,
    out_dir: Path | None,
    *,
    reports: Sequence[Path] = (),
    progress: Progress | None = None,
) -> tuple[TestRun, Layout]:
    """Run a suite and write its output folder. `reports` are files that the caller will write.

    A stopped run leaves the folder of an earlier run as it is, and writes beside it.
    """
    root = out_dir or in_home("tests", digest(str(suite.source.resolve()))[:8])
    layout = Layout(root, suite.agents)
    recordings = [agent.path for agent in suite.agents.values() if isinstance(agent, Recorded)]
    inputs = [*suite.paths.values(), *recordings]
    if suite.config and not isinstance(suite.config, Mapping):
        inputs.append(Path(suite.config))
    _check_outputs(layout, reports, inputs)
    with open_store() as store:
        run = await suite.run(store, save_outcome, progress)
        if run.summary.stopped and layout.manifest.exists():
            layout = Layout(partial_path(root), suite.agents)
        write_folder(run, layout, keep=recordings)
    return run, layout


def _versions(agents: Mapping[str, object] | None) -> dict[str, Agent]:
    if not isinstance(agents, Mapping) or not agents or not all(type(n) is str for n in agents):
        raise InputError('Name each version to test, as in agents={"v1": my_agent}.')
    return {name: as_agent(agent) for name, agent in agents.items()}


def _check_outputs(layout: Layout, reports: Sequence[Path], inputs: Sequence[Path]) -> None:
    if layout.root.exists() and not layout.root.is_dir():
        raise InputError(f"{layout.root}: is a file. Name a folder for the results.")
    taken = {path.resolve() for path in (*inputs, *layout.own_paths)} if reports else set()
    for report in reports:
        if report.resolve() in taken:
            raise InputError(f"{report}: this run already reads or writes it. Name another file.")
        taken.add(report.resolve())
    for path in (layout.manifest, *reports):
        check_writable(path)
