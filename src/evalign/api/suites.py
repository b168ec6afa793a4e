"""Checks a suite of cases and runs it: what `eval`, `eval_single` and the pytest plugin share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from evalign.api.validation import EvalFuncs, StrPath, known_functions
from evalign.cases.checking import Checker
from evalign.cases.functions import Functions
from evalign.cases.loading import load_case
from evalign.core.errors import InputError, did_you_mean
from evalign.core.files import write_text
from evalign.core.text import counted
from evalign.providers.models import Models
from evalign.runs.testing.engine import Engine
from evalign.runs.testing.records import CaseRecord
from evalign.runs.testing.schedule import Schedule
from evalign.runs.testing.stored import TestRun, save_run
from evalign.runs.testing.summary import summarize_run
from evalign.store.cache import StoredCalls
from evalign.store.database import Store
from evalign.store.engines import home_folder, make_home
from evalign.traces.agents import Agent, Recorded
from evalign.traces.logs import dump_log

Progress = Callable[[int, int], None]

_FAULTS_SHOWN = 10


@dataclass(frozen=True, kw_only=True)
class Judging:
    """Everything beside the case itself that decides how a trace is measured."""

    eval_funcs: EvalFuncs | None = None
    default_func: str | None = None
    config: StrPath | None = None
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None


@dataclass(frozen=True, kw_only=True)
class Suite:
    source: Path
    paths: Mapping[str, Path]
    """Each case's datapoint and file."""
    agents: Mapping[str, Agent]
    judging: Judging
    schedule: Schedule
    base: str | None = None
    outputs: Sequence[Path] = ()
    """What the run writes, which is no part of any agent."""
    reusable: bool = True
    """Whether to identify the agents, which storing traces for later runs needs."""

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
        )
        async with cache, models:
            checker = Checker(functions, models)
            cases = self._load(functions, checker)
            engine = Engine(store, cache.writer, checker, self.schedule)
            await engine.run(cases, self.agents, self._not_agent(store), progress)
        name, usage = str(nearby(self.source)), models.usage.to_dict()
        summary = summarize_run(name, cases, self.base, usage=usage, notes=list(models.notes))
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

    def _not_agent(self, store: Store) -> list[Path] | None:
        if not self.reusable:
            return None
        config = [Path(self.judging.config)] if self.judging.config else []
        return [*self.outputs, store.home, Path(store.location), *self.paths.values(), *config]


def write_log(run: TestRun, case: CaseRecord, folder: Path) -> Path:
    """Write the trace of a case that one agent ran, outside any output folder."""
    (attempts,) = case.versions.values()
    (trace,) = run.traces([(case, attempts.worst)])
    path = folder / f"{case.datapoint}.log.yaml"
    write_text(path, dump_log(trace))
    return path


def in_home(*names: str) -> Path:
    return nearby(make_home(home_folder()).joinpath(*names))


def nearby(path: Path) -> Path:
    """Shorten a path to one below the current folder, where it is."""
    whole, here = path.resolve(), Path.cwd().resolve()
    return whole.relative_to(here) if here in whole.parents else whole
