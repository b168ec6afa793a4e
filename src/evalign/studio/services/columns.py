"""Adding, changing, trying and deleting columns."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from itertools import chain, count
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field
from sqlalchemy import Connection

from evalign.analysis.measures import MOST_LABELS
from evalign.columns.binding import bind_columns
from evalign.columns.column import Column
from evalign.columns.config import dump_spec, is_python, parse_spec
from evalign.core.errors import ConflictError, InputError
from evalign.core.inputs import Id, Input, Name
from evalign.core.jsontext import digest
from evalign.evaluators.base import ColumnSpec
from evalign.evaluators.cells import EMPTY_OUTPUT
from evalign.evaluators.scales import Scale
from evalign.evaluators.score import RESULT_SUFFIXES, Score
from evalign.providers.replies import label_key
from evalign.runs.scoring.plan import define_column
from evalign.runs.scoring.samples import FirstRunSamples
from evalign.runs.setup import run_setup
from evalign.store import evaluations as queries
from evalign.store.evaluations import DATA, EVALUATOR, FEEDBACK, GENERATED, StoredColumn, dependents
from evalign.store.labels import values_given
from evalign.store.owners import Owner
from evalign.store.results import replace_values
from evalign.store.runs import ask_to_stop, latest_run
from evalign.studio.services.cells import Cell
from evalign.studio.services.evaluations import (
    Sheet,
    changing,
    imported_results,
    read_contents,
    reading,
)
from evalign.studio.services.renaming import check_not_running, follow_column, restate
from evalign.studio.services.saved import Specified, save_copy
from evalign.studio.services.workspace import Workspace
from evalign.tables import limits
from evalign.tables.columns import find_column, fold, quoted

Feedback = Literal["thumbs", "label", "better_output", "comment"]

LABEL_SUFFIXES = ("", ".reviewer", ".time", ".chosen", ".status")

_SUFFIXES = {DATA: ("",), FEEDBACK: LABEL_SUFFIXES}
_TRIED_ROWS = 3
_TRY_SECONDS = 120


def _distinct(choices: list[str]) -> list[str]:
    if len(choices) < 2:
        raise ValueError("give at least two choices")
    keys = list(map(label_key, choices))
    if twice := next((each for each in choices if keys.count(label_key(each)) > 1), None):
        raise ValueError(f"'{twice}' is listed twice")
    return choices


_Choices = Annotated[
    list[Name],
    Field(max_length=MOST_LABELS),
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
    AfterValidator(_distinct),
]


class ComputedColumn(Specified):
    save_globally: bool = False
    """Also keep an independent copy of a custom evaluator for every project."""
    version: Annotated[str, Field(max_length=32)] | None = None
    """That of the column when the edit began, to notice someone else's edit."""
    replace_results: bool = False
    """Let a new column replace the results of its name that the imported file held."""


class PlainColumn(Input):
    type: Literal["empty"] | Feedback
    name: Name
    judges: Annotated[list[str], Field(max_length=limits.COLUMNS.most)] | None = None
    """For feedback, the columns that a reviewer judges. By default, those that evaluators read."""
    choices: _Choices | None = None
    """For the type `label`, what a reviewer chooses from."""


class NewChoices(Input):
    choices: _Choices
    """All of them, in order. Those that reviewers have given must stay."""


class Trial(ComputedColumn):
    column_id: Id | None = None
    """The column that is being edited."""


@dataclass(frozen=True)
class TriedRow:
    row: int
    inputs: dict[str, Any]
    cell: Cell
    outcome: Score


@dataclass(frozen=True)
class Tried:
    scale: Scale | None
    rows: list[TriedRow]
    warnings: list[str]


def version_of(column: StoredColumn) -> str:
    return digest(column.spec)


def free_name(sheet: Sheet, name: str) -> str:
    candidates = chain([name], (f"{name}_{number}" for number in count(2)))
    return next(each for each in candidates if _clash(sheet, each, EVALUATOR, None) is None)


def readable_by(sheet: Sheet, column: StoredColumn | None) -> list[str]:
    """A column may not read itself, nor what is computed from it."""
    barred = [column, *dependents(sheet.columns, [column.name])] if column else []
    return [each.name for each in sheet.readable if each not in barred]


def usually_judged(sheet: Sheet) -> list[str]:
    read = {name for column in sheet.of_kind(EVALUATOR) for name in column.sources}
    names = [column.name for column in sheet.readable]
    return [name for name in names if name in read] or names


def add_plain(workspace: Workspace, evaluation_id: int, wanted: PlainColumn) -> StoredColumn:
    with changing(workspace, evaluation_id) as (connection, sheet):
        return insert_plain(connection, sheet, wanted)


def insert_plain(connection: Connection, sheet: Sheet, wanted: PlainColumn) -> StoredColumn:
    kind = DATA if wanted.type == "empty" else FEEDBACK
    _check_name(sheet, wanted.name, kind, None)
    if (wanted.type == "label") != bool(wanted.choices):
        raise InputError("A column of labels needs `choices`, and no other column takes them.")
    fields = {}
    if kind == FEEDBACK:
        if wanted.judges == []:
            raise InputError("Choose at least one column for the reviewer to judge.")
        names = readable_by(sheet, None)
        judged = {find_column(name, names) for name in wanted.judges or usually_judged(sheet)}
        spec = wanted.model_dump(include={"type", "choices"}, exclude_none=True)
        fields = {"spec": spec, "sources": [n for n in names if n in judged]}
    added = queries.add_column(connection, sheet.evaluation.id, wanted.name, kind, **fields)
    return _reread(connection, sheet, added)


def set_choices(
    workspace: Workspace, evaluation_id: int, column_id: int, wanted: NewChoices
) -> StoredColumn:
    with changing(workspace, evaluation_id) as (connection, sheet):
        column = sheet.column(column_id, FEEDBACK)
        if column.spec["type"] != "label":
            raise InputError(f"'{column.name}' is not a column of labels.")
        if lost := set(map(str, values_given(connection, column_id))) - set(wanted.choices):
            raise ConflictError(
                f"Reviewers have given {quoted(sorted(lost))} in '{column.name}'. Keep that among "
                "the choices, or change those labels first."
            )
        queries.update_column(connection, column_id, spec=column.spec | {"choices": wanted.choices})
        return _reread(connection, sheet, column_id)


def save_computed(
    workspace: Workspace, evaluation_id: int, wanted: ComputedColumn, column_id: int | None = None
) -> StoredColumn:
    """Add a column or redefine one. The cells that a change outdates turn stale."""
    spec = parse_spec(wanted.spec)
    kind = GENERATED if spec.is_generated else EVALUATOR
    replaces = wanted.replace_results and column_id is None
    with reading(workspace, evaluation_id) as (connection, whole):
        before = _without(whole, _results_named(connection, whole, spec) if replaces else [])
    former = None if column_id is None else before.column(column_id, kind)
    _check_name(before, spec.name, kind, former)

    async def bind() -> Column:
        async with _bound(workspace, before, spec, former) as column:
            return column

    # A new threshold needs no model, so it also works where the model is not connected.
    bound = (
        None if former and _computes_alike(parse_spec(former.spec), spec) else asyncio.run(bind())
    )
    flipped = former and _is_flipped(former, spec)
    if former and flipped and bound and _computes_alike(parse_spec(former.spec), bound.spec):
        spec, bound = bound.spec, None
    with changing(workspace, evaluation_id) as (connection, sheet):
        if former:
            former = sheet.column(former.id)
            if wanted.version not in (None, version_of(former)):
                message = "Someone else has just changed this column. Save again to replace that."
                raise ConflictError(message, {"version": version_of(former), "spec": former.spec})
            _rename(connection, sheet, former, spec.name)
            if flipped and not bound:
                _flip(connection, sheet, former, spec)
            if not bound:
                queries.update_column(connection, former.id, spec=dump_spec(spec))
            column_id = former.id
        else:
            sheet = _delete_results(connection, sheet, spec) if replaces else sheet
            _check_name(sheet, spec.name, kind, None)
        if bound:
            for name in bound.mapping.values():
                find_column(name, readable_by(sheet, former))
            if former and former.fingerprint != bound.fingerprint:
                _stop_computing(connection, sheet, former)
            column_id = define_column(connection, evaluation_id, bound)
        if wanted.save_globally:
            save_copy(connection, spec)
        assert column_id is not None
        return _reread(connection, sheet, column_id)


def rename_column(
    workspace: Workspace, evaluation_id: int, column_id: int, name: str
) -> StoredColumn:
    with changing(workspace, evaluation_id) as (connection, sheet):
        _rename(connection, sheet, sheet.column(column_id), name)
        return _reread(connection, sheet, column_id)


def delete_column(workspace: Workspace, evaluation_id: int, column_id: int) -> None:
    with changing(workspace, evaluation_id) as (connection, sheet):
        column = sheet.column(column_id)
        _check_unread(sheet, column)
        if sheet.of_kind(DATA) == [column]:
            raise InputError("This is the last column of data. Delete the evaluation instead.")
        _stop_computing(connection, sheet, column)
        queries.record_edit(connection, evaluation_id)
        queries.delete_column(connection, column_id)


def try_column(workspace: Workspace, evaluation_id: int, trial: Trial) -> Tried:
    """Compute the first rows and keep no cell. A later run reuses the model's replies."""
    spec = parse_spec(trial.spec)
    with reading(workspace, evaluation_id) as (connection, sheet):
        former = None if trial.column_id is None else sheet.column(trial.column_id)
        most = 1 if spec.origin else _TRIED_ROWS
        rows = range(min(most, sheet.evaluation.row_count))
        contents = {c.name: read_contents(connection, c, rows) for c in sheet.readable}

    copies = FirstRunSamples()

    async def try_row(column: Column, row: int) -> TriedRow:
        values = {name: contents[name].get(row) for name in column.mapping.values()}
        for source in sheet.of_kind(GENERATED):
            if source.name in values and values[source.name] is None:
                raise InputError(f"'{source.name}' has no value in row {row + 1}. Run it first.")
        outcome = await column.compute(values, copies.number(column, values))
        scale, threshold = outcome.scale, column.threshold
        if scale and scale != column.scale:  # The value has shown which kind a function gives.
            threshold = scale.default_threshold
        value = outcome.value if outcome.label is None else outcome.label
        passed = None
        if threshold and value is not None and scale and scale.has_pass_rule:
            passed = threshold.passes(value)
        shown = value if threshold else outcome.content
        cell = Cell(shown, outcome.status, False, passed, outcome.reason, outcome.error)
        return TriedRow(row, values, cell, outcome)

    async def try_rows() -> Tried:
        unnamed = spec.model_copy(update={"name": free_name(sheet, spec.name)})
        async with _bound(workspace, sheet, unnamed, former) as column:
            trying = asyncio.gather(*(try_row(column, row) for row in rows))
            return Tried(
                column.scale, await asyncio.wait_for(trying, _TRY_SECONDS), column.warnings
            )

    try:
        return asyncio.run(try_rows())
    except TimeoutError:
        raise InputError(f"No answer within {_TRY_SECONDS} seconds. Check the address.") from None


@asynccontextmanager
async def _bound(
    workspace: Workspace, sheet: Sheet, spec: ColumnSpec, former: StoredColumn | None
) -> AsyncIterator[Column]:
    async with run_setup(workspace.store, [spec]) as setup:
        await setup.cache.writer.write_for(Owner(evaluation_id=sheet.evaluation.id))
        names = readable_by(sheet, former)
        yield bind_columns([spec], names, setup.models, api_policy=setup.api_policy)[0]


def _results_named(connection: Connection, sheet: Sheet, spec: ColumnSpec) -> list[StoredColumn]:
    return imported_results(connection, sheet, generated=spec.is_generated).get(spec.name, [])


def _delete_results(connection: Connection, sheet: Sheet, spec: ColumnSpec) -> Sheet:
    outgoing = _results_named(connection, sheet, spec)
    queries.record_edit(connection, sheet.evaluation.id)
    for column in outgoing:
        queries.delete_column(connection, column.id)
    return _without(sheet, outgoing)


def _without(sheet: Sheet, columns: Sequence[StoredColumn]) -> Sheet:
    return Sheet(sheet.evaluation, [column for column in sheet.columns if column not in columns])


def _stop_computing(connection: Connection, sheet: Sheet, column: StoredColumn) -> None:
    """A run that went on would pay for cells that are stale on arrival, or have no column."""
    run = latest_run(connection, sheet.evaluation.id)
    outdated = (column, *dependents(sheet.columns, [column.name]))
    if run and any(each.id in run.selection.cells for each in outdated):
        ask_to_stop(connection, run.id)


def _computes_alike(before: ColumnSpec, after: ColumnSpec) -> bool:
    if is_python(before):
        return False  # Its code may have changed, and a threshold may imply a kind of value.
    free = {"name", "passes", "description"}
    # Mappings are equal in any order, but a judge is shown its choices in order.
    first, second = (spec.scale.labels if spec.scale else () for spec in (before, after))
    return first == second and before.model_dump(exclude=free) == after.model_dump(exclude=free)


def _is_flipped(column: StoredColumn, spec: ColumnSpec) -> bool:
    """Whether the other end of a custom judge's scale has become the good one."""
    before, after = parse_spec(column.spec).scale, spec.scale
    return bool(before and after and before.higher_is_better != after.higher_is_better)


def _flip(connection: Connection, sheet: Sheet, column: StoredColumn, spec: ColumnSpec) -> None:
    """The judge's scores hold. Only empty outputs move, to the end that is now the worst."""
    scale = spec.scale
    assert scale is not None
    check_not_running(connection, sheet, [column])
    queries.record_edit(connection, sheet.evaluation.id)
    restate(connection, column, spec)
    replace_values(connection, column.id, EMPTY_OUTPUT, scale.worst)


def _rename(connection: Connection, sheet: Sheet, column: StoredColumn, name: str) -> None:
    if name == column.name:
        return
    _check_name(sheet, name, column.kind, column)
    spec = {**column.spec, "name": name} if column.is_computed else column.spec
    queries.record_edit(connection, sheet.evaluation.id)
    queries.update_column(connection, column.id, name=name, header=None, spec=spec)
    follow_column(connection, sheet, column, name)


def _check_unread(sheet: Sheet, column: StoredColumn) -> None:
    if readers := [each.name for each in sheet.columns if column.name in each.sources]:
        raise ConflictError(
            f"'{column.name}' cannot be deleted while it is read by {quoted(readers)}. "
            "Edit or delete those first."
        )


def _check_name(sheet: Sheet, name: str, kind: str, own: StoredColumn | None) -> None:
    if own is None:
        limits.COLUMNS.check(len(sheet.columns) + 1, sheet.evaluation.name)
    elif own.name == name:
        return
    if other := _clash(sheet, name, kind, own):
        raise ConflictError(f"The name '{name}' clashes with the column '{other}'. Choose another.")


def _clash(sheet: Sheet, name: str, kind: str, own: StoredColumn | None) -> str | None:
    """Names must differ in more than case or spacing, also those that an export adds."""
    wanted = _exported(name, kind)
    others: Sequence[StoredColumn] = [column for column in sheet.columns if column != own]
    return next((c.name for c in others if wanted & _exported(c.name, c.kind)), None)


def _exported(name: str, kind: str) -> set[str]:
    return {fold(name + end) for end in _SUFFIXES.get(kind, RESULT_SUFFIXES)}


def _reread(connection: Connection, sheet: Sheet, column_id: int) -> StoredColumn:
    columns = queries.columns_of(connection, sheet.evaluation.id)
    return Sheet(sheet.evaluation, columns).column(column_id)
