"""Checks a suite of cases and runs it: what `eval`, `eval_single` and the pytest plugin share."""

import asyncio
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from evalign import __version__
from evalign.analysis.stored_tests import TestRun, save_run
from evalign.analysis.testing import summarize_run
from evalign.api.validation import EvalFuncs, known_functions
from evalign.cases.checking import Checker
from evalign.cases.functions import Functions
from evalign.cases.loading import load_case
from evalign.core.errors import InputError, RunStoppedError, did_you_mean
from evalign.core.files import write_text
from evalign.core.text import counted
from evalign.providers.models import Models
from evalign.providers.options import ModelOptions
from evalign.runs.testing.engine import Engine
from evalign.runs.testing.records import CaseRecord
from evalign.runs.testing.reuse import choose_series, recorded_series
from evalign.runs.testing.schedule import Schedule
from evalign.store.cache import StoredCalls
from evalign.store.database import Store
from evalign.store.engines import home_folder, private_folder
from evalign.targets.agents import Agent, Recorded
from evalign.traces.logs import dump_log

if TYPE_CHECKING:
    from evalign.columns.config import ConfigSource
    from evalign.providers.connections import Connection

Progress = Callable[[int, int], None]

_FAULTS_SHOWN = 10


@dataclass(frozen=True, kw_only=True)
class Judging:
    """Everything beside the case itself that decides how a trace is measured."""

    eval_funcs: EvalFuncs | None = None
    default_func: str | None = None
    config: "ConfigSource | None" = None
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None

    def named_models(self) -> "Mapping[str, Connection]":
        """Return the models that the config file defines."""
        if not self.config:
            return {}
        from evalign.columns.config import read_config
        from evalign.columns.config_models import config_models

        config = read_config(self.config)
        given = ModelOptions(model=self.model, base_url=self.base_url, api_key_env=self.api_key_env)
        return config_models(config, config.specs, given)


@dataclass(frozen=True, kw_only=True)
class Suite:
    source: Path
    paths: Mapping[str, Path]
    """Each case's datapoint and file."""
    agents: Mapping[str, Agent]
    judging: Judging
    schedule: Schedule
    base: str | None = None
    reusable: bool = True
    """Whether this counts as each version's latest run, whose traces a later one may reuse."""
    run_id: str = field(default_factory=lambda: os.urandom(16).hex())
    """The same for all the parts of a run that is split over processes."""

    on_stop: Callable[[], None] = lambda: None
    """Called if the run is stopped once it can be continued. Before that, reuse would take the
    traces of the run before it."""

    def __post_init__(self) -> None:
        if self.base is not None and self.base not in self.agents:
            raise InputError(
                f"The base '{self.base}' is not one of the versions ({', '.join(self.agents)})."
                + did_you_mean(self.base, self.agents)
            )

    async def run(self, store: Store, progress: Progress | None = None) -> TestRun:
        """Validate every case before anything runs, then run and store the lot."""
        for agent in self.agents.values():
            if isinstance(agent, Recorded):
                agent.for_one_case = self.source.is_file()
        judging, cache = self.judging, StoredCalls(store)
        functions = known_functions(judging.eval_funcs, judging.default_func, judging.config)
        models = Models(
            default=judging.model,
            base_url=judging.base_url,
            api_key_env=judging.api_key_env,
            cache=cache,
            more_named=judging.named_models(),
        )
        async with cache, models:
            checker = Checker(functions, models)
            cases = self._load(functions, checker)
            engine = Engine(store, cache.writer, checker, self.schedule)
            series = await self._series(store)
            try:
                await engine.run(cases, self.agents, series, progress)
            except (asyncio.CancelledError, KeyboardInterrupt, RunStoppedError):
                self.on_stop()
                raise
        name, usage = str(nearby(self.source)), models.usage.to_dict()
        notes = [*engine.notes, *models.notes]
        summary = summarize_run(name, cases, self.base, usage=usage, notes=notes)
        run = TestRun(summary, self.source, cases, store)
        await store.writing(save_run, run)
        return run

    def _load(self, functions: Functions, checker: Checker) -> list[CaseRecord]:
        live = next((name for name, agent in self.agents.items() if agent.needs_inputs), None)
        cases, faults = [], []
        for datapoint, path in self.paths.items():
            try:
                cases.append(CaseRecord(datapoint, path, load_case(path, functions)))
            except InputError as error:
                faults.append(str(error))
        faults += [
            f"{case.path}: has no inputs to give the agent '{live}'. Add `inputs:` with a list; "
            "only recorded traces can do without."
            for case in cases
            if live and not case.case.inputs
        ]
        if len(faults) > _FAULTS_SHOWN:
            faults[_FAULTS_SHOWN:] = [
                f"...and {counted(len(faults) - _FAULTS_SHOWN, 'more case')}."
            ]
        if faults:
            raise InputError("\n".join(faults))
        for case in cases:
            try:
                checker.prepare(case.case)
            except InputError as error:
                raise InputError(f"{case.path}: {error}") from None
        return cases

    async def _series(self, store: Store) -> dict[str, str]:
        if not self.reusable:
            return {}
        live = await store.writing(
            choose_series, self.agents, self.source, self.schedule, self.run_id
        )
        return live if self.schedule.force else live | recorded_series(self.agents, __version__)


def write_log(run: TestRun, case: CaseRecord, folder: Path) -> Path:
    """Write the trace of a case that one agent ran, outside any output folder."""
    (attempts,) = case.versions.values()
    (trace,) = run.traces([(case, attempts.worst)])
    path = folder / f"{case.datapoint}.log.yaml"
    write_text(path, dump_log(trace))
    return path


def in_home(*names: str) -> Path:
    return nearby(private_folder(home_folder(), names[0]).joinpath(*names[1:]))


def nearby(path: Path) -> Path:
    """Shorten a path to one below the current folder, where it is."""
    whole, here = path.resolve(), Path.cwd().resolve()
    return whole.relative_to(here) if here in whole.parents else whole
