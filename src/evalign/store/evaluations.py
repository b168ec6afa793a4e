"""Queries on evaluations and their columns."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from sqlalchemy import Connection, select

from evalign.store.schema.evaluations import columns, evaluations, results

DATA, EVALUATOR, GENERATED, FEEDBACK = "data", "evaluator", "generated", "feedback"

_ABANDONED_AFTER_SECONDS = 24 * 3600


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    id: int
    project_id: int
    name: str
    row_count: int
    source_key: str | None
    revision: int
    created_at: float


@dataclass(frozen=True, kw_only=True)
class StoredColumn:
    id: int
    evaluation_id: int
    name: str
    kind: str
    header: str | None
    spec: dict[str, Any]
    fingerprint: str | None
    sources: list[str]

    @property
    def is_computed(self) -> bool:
        return self.kind in (EVALUATOR, GENERATED)

    def lineage(self, all_columns: Sequence["StoredColumn"]) -> list["StoredColumn"]:
        """This column and all that it is computed from, directly or not."""
        found = [self]
        for reached in found:
            found += [c for c in all_columns if c.name in reached.sources and c not in found]
        return found

    @classmethod
    def of(cls, row: Any) -> Self:
        return cls(**{**row._asdict(), "spec": row.spec or {}, "sources": row.sources or []})


def begin_evaluation(connection: Connection, project_id: int, name: str) -> int:
    """Create an evaluation that stays out of sight until `complete_evaluation`."""
    now = time.time()
    connection.execute(
        evaluations.delete().where(
            evaluations.c.row_count.is_(None),
            evaluations.c.created_at < now - _ABANDONED_AFTER_SECONDS,
        )
    )
    insert = evaluations.insert().values(
        project_id=project_id, name=name, revision=0, created_at=now
    )
    return int(connection.execute(insert.returning(evaluations.c.id)).scalar_one())


def complete_evaluation(connection: Connection, evaluation_id: int, row_count: int) -> None:
    _update(connection, evaluation_id, row_count=row_count)


def set_source_key(connection: Connection, evaluation_id: int, source_key: str) -> None:
    _update(connection, evaluation_id, source_key=source_key)


def record_edit(connection: Connection, evaluation_id: int) -> int:
    """Call this first in a transaction that changes an entry or what a column computes.

    It returns the new revision, and makes results that arrive meanwhile wait their turn.
    """
    update = (
        evaluations.update()
        .where(evaluations.c.id == evaluation_id)
        .values(revision=evaluations.c.revision + 1, source_key=None)
    )
    return int(connection.execute(update.returning(evaluations.c.revision)).scalar_one())


def held_revision(connection: Connection, evaluation_id: int) -> int | None:
    """Read the revision and keep edits waiting until this transaction ends. None if deleted."""
    query = select(evaluations.c.revision).where(evaluations.c.id == evaluation_id)
    # Not a shared lock: those of several workers could overlap without end, and starve an edit.
    revision: int | None = connection.scalar(query.with_for_update(key_share=True))
    return revision


def lock_evaluation(connection: Connection, evaluation_id: int) -> None:
    """Make others who change this evaluation wait until this transaction ends."""
    query = select(evaluations.c.id).where(evaluations.c.id == evaluation_id)
    connection.execute(query.with_for_update(key_share=True))


def rename_evaluation(connection: Connection, evaluation_id: int, name: str) -> None:
    _update(connection, evaluation_id, name=name)


def evaluations_of(
    connection: Connection, project_id: int, *, limit: int, offset: int = 0
) -> list[Evaluation]:
    """The newest first."""
    query = select(evaluations).where(
        evaluations.c.project_id == project_id, evaluations.c.row_count.is_not(None)
    )
    rows = connection.execute(query.order_by(evaluations.c.id.desc()).limit(limit).offset(offset))
    return [Evaluation(**row._asdict()) for row in rows]


def delete_evaluation(connection: Connection, evaluation_id: int) -> None:
    connection.execute(evaluations.delete().where(evaluations.c.id == evaluation_id))


def get_evaluation(connection: Connection, evaluation_id: int) -> Evaluation | None:
    return _newest(connection, evaluations.c.id == evaluation_id)


def evaluation_of_source(connection: Connection, source_key: str) -> Evaluation | None:
    return _newest(connection, evaluations.c.source_key == source_key)


def has_source_like(connection: Connection, name: str, row_count: int) -> bool:
    """Whether a table of this name and length was scored before, so that it may be the same."""
    alike = (evaluations.c.name == name) & (evaluations.c.row_count == row_count)
    return _newest(connection, alike & evaluations.c.source_key.is_not(None)) is not None


def add_column(
    connection: Connection, evaluation_id: int, name: str, kind: str, **fields: object
) -> int:
    insert = columns.insert().values(evaluation_id=evaluation_id, name=name, kind=kind, **fields)
    return int(connection.execute(insert.returning(columns.c.id)).scalar_one())


def update_column(connection: Connection, column_id: int, **fields: object) -> None:
    connection.execute(columns.update().where(columns.c.id == column_id).values(**fields))


def delete_column(connection: Connection, column_id: int) -> None:
    connection.execute(columns.delete().where(columns.c.id == column_id))


def columns_of(connection: Connection, evaluation_id: int) -> list[StoredColumn]:
    query = select(columns).where(columns.c.evaluation_id == evaluation_id).order_by(columns.c.id)
    return [StoredColumn.of(row) for row in connection.execute(query)]


def evaluations_using(connection: Connection, model: str) -> list[int]:
    """The evaluations that have a column with this model."""
    query = select(columns.c.evaluation_id, columns.c.spec).where(
        columns.c.kind.in_((EVALUATOR, GENERATED))
    )
    found = connection.execute(query)
    return sorted({row.evaluation_id for row in found if row.spec.get("model") == model})


def replace_values(connection: Connection, column_id: int, reason: str, value: float) -> None:
    """Give another value to the cells of a column that were scored for this reason."""
    update = results.update().filter_by(column_id=column_id, status="scored", reason=reason)
    connection.execute(update.values(value=value))


def dependents(all_columns: Sequence[StoredColumn], names: Iterable[str]) -> list[StoredColumn]:
    """The columns that are computed from the named ones, directly or not."""
    reached, found = set(names), dict[int, StoredColumn]()
    while more := [c for c in all_columns if c.id not in found and reached & set(c.sources)]:
        found.update((column.id, column) for column in more)
        reached.update(column.name for column in more)
    return list(found.values())


def _update(connection: Connection, evaluation_id: int, **fields: object) -> None:
    connection.execute(
        evaluations.update().where(evaluations.c.id == evaluation_id).values(**fields)
    )


def _newest(connection: Connection, condition: Any) -> Evaluation | None:
    query = select(evaluations).where(condition, evaluations.c.row_count.is_not(None))
    row = connection.execute(query.order_by(evaluations.c.id.desc()).limit(1)).first()
    return Evaluation(**row._asdict()) if row else None
