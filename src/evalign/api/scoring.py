"""`score` and `estimate`."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Hashable, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypedDict, Unpack

from sqlalchemy import Connection

from evalign.analysis.summaries import stored_copies, summarize_column
from evalign.api.score_result import ScoreEstimate, ScoreResult
from evalign.core.errors import InputError, did_you_mean
from evalign.core.remedies import option
from evalign.core.sync import sync_twin
from evalign.evaluators.columns import ApiPolicy, Column, bind_columns
from evalign.evaluators.config_models import config_models
from evalign.evaluators.earlier_results import without_earlier_results
from evalign.evaluators.specs import ColumnSpec, Config, ConfigSource, parse_spec, read_config
from evalign.providers.models import Models
from evalign.runs.scoring.definitions import Plan
from evalign.runs.scoring.engine import Engine
from evalign.runs.scoring.estimates import estimate_table
from evalign.runs.scoring.importing import Rows
from evalign.runs.scoring.resuming import prepare_run
from evalign.runs.scoring.reusing import api_columns
from evalign.store.cache import StoredCalls
from evalign.store.connections import named_models
from evalign.store.database import Store, open_store, require_postgres
from evalign.store.entries import read_entries
from evalign.store.evaluations import columns_of
from evalign.store.results import earlier_origins
from evalign.store.runs import Run, get_run
from evalign.store.saved_evaluators import saved_specs
from evalign.tables.cell_values import read_keys
from evalign.tables.columns import find_column, fold
from evalign.tables.reading import open_table

Evaluator = str | Mapping[str, Any] | ColumnSpec

_log = logging.getLogger("evalign")


class ScoreOptions(TypedDict, total=False):
    """The keyword arguments of `score` and `estimate`; docs/scoring.md describes each."""

    config: ConfigSource | None
    mapping: Mapping[str, str] | None
    model: str | None
    base_url: str | None
    api_key_env: str | None
    concurrency: int | None
    max_cost: float | None
    limit: int | None
    force: bool
    reuse: bool
    queue: bool
    group: str | None
    by: str | None
    name: str | None
    sheet: str | None
    header_row: int | None
    encoding: str | None


@dataclass
class Scoring:
    """A table and its evaluators, checked and ready to run."""

    store: Store
    cache: StoredCalls
    models: Models
    rows: Rows
    columns: list[Column]
    options: ScoreOptions

    def __post_init__(self) -> None:
        self.group, self.by = (
            name and find_column(name, self.rows.table.columns)
            for name in (self.options.get("group"), self.options.get("by"))
        )

    @property
    def notes(self) -> list[str]:
        """What the user should know before the run starts."""
        return [*self.rows.table.notes, *(w for column in self.columns for w in column.warnings)]

    @property
    def calls_an_api(self) -> bool:
        """Whether it takes `reuse` to continue this run after a stop."""
        return bool(api_columns(self.columns))

    async def run(
        self,
        progress: Callable[[int, int], None] | None = None,
        say: Callable[[str], None] = _log.warning,
    ) -> ScoreResult:
        options = {
            "force": self.options.get("force", False),
            "max_cost": self.options.get("max_cost"),
        }
        if self.options.get("queue"):
            run, plan = await self._run_on_workers(options, progress, say)
        else:
            run, plan = await self._run_here(options, progress, say)
        return await self.store.reading(self.result, run.id, plan)

    async def _run_on_workers(
        self,
        options: dict[str, Any],
        progress: Callable[[int, int], None] | None,
        say: Callable[[str], None],
    ) -> tuple[Run, Plan]:
        from evalign.runs.queue.following import Follower
        from evalign.runs.queue.orders import order_for

        order = order_for(self.columns, self.options, self.models.more_named)
        follower = Follower(self.store, say, progress)
        queued, reuse = {**options, "queue": order}, self.options.get("reuse", False)
        return await follower.submit(self.rows, self.columns, queued, reuse=reuse)

    async def _run_here(
        self,
        options: dict[str, Any],
        progress: Callable[[int, int], None] | None,
        say: Callable[[str], None],
    ) -> tuple[Run, Plan]:
        reuse = self.options.get("reuse", False)
        prepare = partial(prepare_run, self.store, self.rows, self.columns, options, reuse=reuse)
        run, plan = await asyncio.to_thread(prepare)
        while run.is_queued:
            from evalign.runs.queue.following import Follower

            await Follower(self.store, say).make_way(run)
            run, plan = await asyncio.to_thread(prepare)
        engine = Engine(self.store, run.id, plan, self.models, self.cache.writer)
        await engine.run(
            range(self.rows.count if run.total else 0),
            (lambda done: progress(min(done, run.total), run.total)) if progress else None,
        )
        return run, plan

    async def estimate(self) -> ScoreEstimate:
        found = await estimate_table(self.rows, self.columns)
        return ScoreEstimate(self.rows.table.name, found, [*self.notes, *self.models.notes])

    def result(self, connection: Connection, run_id: int, plan: Plan) -> ScoreResult:
        run = get_run(connection, run_id)
        if run is None:
            raise InputError("The evaluation was deleted while it was being scored. Score again.")
        stored = {column.name: column for column in columns_of(connection, plan.evaluation_id)}

        def labels(name: str | None) -> list[Hashable] | None:
            if not name:
                return None
            cells = read_entries(connection, stored[name].id, range(self.rows.count))
            return [*read_keys([cells.get(row) for row in range(self.rows.count)])]

        groups, by = labels(self.group), labels(self.by)
        notes = [*self.notes, *self.models.notes, *run.options.get("notes", ())]
        if groups is None:
            used = [stored[name] for name in self.rows.table.columns]
            used += [column.stored for column in plan.columns]
            copies = stored_copies(connection, used, self.rows.count)
            groups = copies.cases
            notes += [copies.note] if copies.note else []
        summaries = [
            summarize_column(
                connection, c.stored, self.rows.count, model=c.bound.model, groups=groups, by=by
            )
            for c in plan.columns
        ]
        given = {column.name: column.given_name for column in self.columns}
        kept = run.failures.kept if run.failures else 0
        has_reused = run.total - kept < self.rows.count * len(plan.columns)
        origins = {
            given[c.stored.name]: earlier_origins(connection, c.stored.id, run.id)
            for c in (plan.columns if has_reused else ())
        }
        return ScoreResult(
            name=self.rows.table.name,
            row_count=self.rows.count,
            evaluators={given[column.name]: column for column in summaries if column.scale},
            generated={given[column.name]: column for column in summaries if not column.scale},
            notes=[*dict.fromkeys(notes)],
            by=self.by,
            _run=run,
            _origins=origins,
            _columns=[stored[n] for n in (*self.rows.table.columns, *(s.name for s in summaries))],
            _store_url=self.store.url,
        )


@asynccontextmanager
async def scoring(
    data: object,
    evaluators: Evaluator | Iterable[Evaluator],
    options: ScoreOptions,
    *,
    dry_run: bool = False,
) -> AsyncIterator[Scoring]:
    """Check all input and open what a run needs. Nothing is called or changed yet."""
    _check_options(options)
    table = open_table(
        data,
        sheet=options.get("sheet"),
        header_row=options.get("header_row"),
        encoding=options.get("encoding"),
        name=options.get("name"),
    )
    with open_store() as store:
        source = options.get("config")
        config = Config() if source is None else read_config(source)
        specs = _chosen_specs(store, evaluators, config)
        table = without_earlier_results(table, specs)
        with store.read() as connection:
            in_studio = named_models(connection)
        cache, policy, named = StoredCalls(store), None, None
        if queue := options.get("queue", False):
            from evalign.runs.queue.team_models import team_connections

            policy = _policy_for_queue(store, specs)
            named = team_connections(store, specs, options)
        models = Models(
            default=options.get("model"),
            base_url=options.get("base_url"),
            api_key_env=options.get("api_key_env"),
            concurrency=options.get("concurrency"),
            max_cost=options.get("max_cost"),
            force=options.get("force", False),
            cache=cache,
            named=named,
            more_named=config_models(config, specs, options, named, in_studio),
            dry_run=dry_run or queue,
        )
        async with cache, models:
            columns = bind_columns(
                specs, table.columns, models, mapping=options.get("mapping"), api_policy=policy
            )
            rows = Rows(table, options.get("limit"))
            try:
                yield Scoring(store, cache, models, rows, columns, options)
            finally:
                rows.abandoned = True


async def score(
    data: object,
    evaluators: Evaluator | Iterable[Evaluator] = (),
    *,
    progress: Callable[[int, int], None] | None = None,
    **options: Unpack[ScoreOptions],
) -> ScoreResult:
    """Score a file, a DataFrame or a list of dicts.

    An evaluator is a name, a `Judge`, or a mapping as in a config file. Bad input raises
    `InputError` before any call. A run that cannot go on returns what is done, with the cause in
    `stopped`; scoring again with `reuse=True` continues it. Without `reuse`, API columns call the
    app again for every row. `progress` is called with the cells done and to do.
    """
    async with scoring(data, evaluators, options) as ready:
        for note in ready.notes:
            _log.warning(note)
        result = await ready.run(progress)
    if result.stopped:
        again = "again with reuse=True" if ready.calls_an_api else "again"
        _log.warning("Scoring stopped early: %s To continue, score %s.", result.stopped, again)
    return result


async def estimate(
    data: object, evaluators: Evaluator | Iterable[Evaluator] = (), **options: Unpack[ScoreOptions]
) -> ScoreEstimate:
    """Show the prompts that `score` would send and what it would cost, making no call."""
    async with scoring(data, evaluators, options, dry_run=True) as ready:
        return await ready.estimate()


score_sync = sync_twin(score)
estimate_sync = sync_twin(estimate)


def _check_options(options: ScoreOptions) -> None:
    known = ScoreOptions.__optional_keys__
    for name in options.keys() - known:
        raise TypeError(f"unexpected keyword argument '{name}'.{did_you_mean(name, known)}")
    if (limit := options.get("limit")) is not None and limit < 1:
        raise InputError(f"{option('limit')} is {limit}. Give 1 or more, or leave it out.")


def _policy_for_queue(store: Store, specs: Iterable[ColumnSpec]) -> ApiPolicy:
    """The workers make the calls, so only they need the secrets."""
    from evalign.runs.queue.orders import secret_names

    require_postgres(store, option("queue"))
    return ApiPolicy(hosts=None, secrets=dict.fromkeys(secret_names(specs), "on the workers"))


def _chosen_specs(
    store: Store, evaluators: Evaluator | Iterable[Evaluator], config: Config
) -> list[ColumnSpec]:
    """A name means the config's entry, else a saved evaluator, else a system one."""
    specs = list(config.specs)
    configured = {fold(spec.name) for spec in specs}
    with store.read() as connection:
        saved = {fold(spec.name): spec for spec in saved_specs(connection)}
    for entry in [evaluators] if isinstance(evaluators, str | Mapping | ColumnSpec) else evaluators:
        if not isinstance(entry, str):
            specs.append(parse_spec(entry))
        elif fold(entry) not in configured:
            specs.append(saved.get(fold(entry)) or parse_spec(entry))
            configured.add(fold(entry))
    if not specs:
        raise InputError(
            f"No evaluator was chosen. Name one with {option('evaluators')} "
            "(`evalign evaluators` lists them), "
            f"or give {option('config')}."
        )
    return specs
