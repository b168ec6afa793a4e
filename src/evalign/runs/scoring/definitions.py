"""Between the columns that the store describes and the columns that can be computed."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from evalign.columns.binding import bind_columns
from evalign.columns.column import Column
from evalign.columns.config import dump_spec
from evalign.providers.models import Models
from evalign.store.evaluations import (
    DATA,
    EVALUATOR,
    GENERATED,
    StoredColumn,
    add_column,
    columns_of,
    dependents,
    record_edit,
    update_column,
)
from evalign.store.results import mark_stale
from evalign.store.runs import Cells, Selection
from evalign.targets.http import ApiPolicy


@dataclass(frozen=True, eq=False, slots=True, kw_only=True)
class PlannedColumn:
    stored: StoredColumn
    bound: Column
    cells: Cells
    lineage: list[StoredColumn]
    """Itself and all that it is computed from."""
    is_read: bool
    """Whether another column of the plan reads it."""


@dataclass(frozen=True)
class Plan:
    evaluation_id: int
    columns: list[PlannedColumn]
    """In dependency order."""
    inputs: list[StoredColumn]
    """The data columns that they read."""
    since: int | None
    """As in `Selection`."""


def define_column(connection: Connection, evaluation_id: int, column: Column) -> int:
    """Add a computed column, or redefine the one of its name. What that outdates turns stale."""
    fields = {
        "spec": dump_spec(column.spec),
        "fingerprint": column.fingerprint,
        "sources": list(dict.fromkeys(column.mapping.values())),
    }
    existing = columns_of(connection, evaluation_id)
    former = next((c for c in existing if c.name == column.name and c.is_computed), None)
    if former is None:
        kind = GENERATED if column.spec.is_generated else EVALUATOR
        return add_column(connection, evaluation_id, column.name, kind, **fields)
    if former.fingerprint != column.fingerprint:
        record_edit(connection, evaluation_id)
        mark_stale(connection, [c.id for c in (former, *dependents(existing, [former.name]))])
    update_column(connection, former.id, **fields)
    return former.id


def bind_stored(
    all_columns: Sequence[StoredColumn],
    selection: Selection,
    models: Models,
    api_policy: ApiPolicy | None = None,
) -> list[Column]:
    """Make the selected columns ready to compute, from their stored definitions."""
    specs = [column.spec for column in all_columns if column.id in selection.cells]
    data = [column.name for column in all_columns if column.kind == DATA]
    return bind_columns(specs, data, models, api_policy=api_policy)


def make_plan(
    all_columns: Sequence[StoredColumn], selection: Selection, bound: Sequence[Column]
) -> Plan:
    by_name = {column.name: column for column in all_columns}
    read = {name for column in bound for name in column.mapping.values()}
    planned = [
        PlannedColumn(
            stored=by_name[column.name],
            bound=column,
            cells=selection.cells[by_name[column.name].id],
            lineage=by_name[column.name].lineage(all_columns),
            is_read=column.name in read,
        )
        for column in bound
    ]
    inputs = [column for column in all_columns if column.kind == DATA and column.name in read]
    return Plan(all_columns[0].evaluation_id, planned, inputs, selection.since)
