"""Queries on the traces that applications send."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, case, func, or_, select, true
from sqlalchemy.dialects import postgresql, sqlite

from evalign.core.jsontext import to_json
from evalign.store.bulk import upsert_tuples
from evalign.store.schema.live_traces import live_spans, live_traces
from evalign.traces.spans.span import Span

Status = Literal["all", "finished", "unfinished", "errors"]

_SPAN_FIELDS = tuple(live_spans.c.keys())
_traces, _spans = live_traces.c, live_spans.c
_OWN_SPANS = and_(_spans.project_id == _traces.project_id, _spans.trace_id == _traces.trace_id)
_STATUSES: dict[Status, ColumnElement[bool]] = {
    "all": true(),
    "finished": _traces.has_root,
    "unfinished": ~_traces.has_root,
    "errors": _traces.has_error,
}


class TraceHead(NamedTuple):
    trace_id: str
    started: int
    ended: int
    has_root: bool
    has_error: bool
    spans: int
    size: int
    """Of all its spans, in characters of JSON."""


def save_spans(connection: Connection, project_id: int, sent: Sequence[tuple[str, Span]]) -> None:
    """Store spans, each with its service. Their order and repeats make no difference."""
    _widen_traces(connection, project_id, [span for _, span in sent])
    rows = []
    for service, span in sent:
        body, is_root = span.to_json(), span.parent_id is None
        key = (project_id, span.trace_id, span.span_id)
        rows.append((*key, span.start, is_root, len(body), service, body))
    upsert_tuples(connection, live_spans, _SPAN_FIELDS, rows)


def _widen_traces(connection: Connection, project_id: int, spans: Iterable[Span]) -> None:
    by_trace: dict[str, list[Span]] = {}
    for span in spans:
        by_trace.setdefault(span.trace_id, []).append(span)
    rows = [
        {
            "project_id": project_id,
            "trace_id": trace_id,
            "started": min(span.start for span in own),
            "ended": max(span.end for span in own),
            "has_root": any(span.parent_id is None for span in own),
            "has_error": any(span.error is not None for span in own),
        }
        for trace_id, own in sorted(by_trace.items())  # a fixed order rules out deadlocks
    ]
    dialect: Any = postgresql if connection.dialect.name == "postgresql" else sqlite
    insert = dialect.insert(live_traces)
    new, old = insert.excluded, _traces
    widened = {
        "started": case((new.started < old.started, new.started), else_=old.started),
        "ended": case((new.ended > old.ended, new.ended), else_=old.ended),
        "has_root": or_(new.has_root, old.has_root),
        "has_error": or_(new.has_error, old.has_error),
    }
    key = list(live_traces.primary_key)
    connection.execute(insert.on_conflict_do_update(index_elements=key, set_=widened), rows)


def matching(
    project_id: int, statuses: Iterable[Status] = (), search: str = "", ids: Sequence[str] = ()
) -> ColumnElement[bool]:
    conditions = [_traces.project_id == project_id, *(_STATUSES[each] for each in statuses)]
    if ids:
        conditions.append(_traces.trace_id.in_(ids))
    if search:
        as_stored = to_json(search)[1:-1]
        in_span = or_(
            _spans.body.icontains(as_stored, autoescape=True),
            _spans.service.icontains(search, autoescape=True),
        )
        conditions.append(select(_spans.span_id).where(_OWN_SPANS, in_span).exists())
    return and_(*conditions)


def count_traces(connection: Connection, where: ColumnElement[bool]) -> int:
    query = select(func.count()).select_from(live_traces).where(where)
    return connection.execute(query).scalar_one()


def trace_heads(
    connection: Connection, where: ColumnElement[bool], *, limit: int, offset: int = 0
) -> list[TraceHead]:
    """The latest to start come first."""
    page = select(live_traces).where(where).order_by(_traces.started.desc(), _traces.trace_id)
    head = page.limit(limit).offset(offset).subquery().c
    own = and_(_spans.project_id == head.project_id, _spans.trace_id == head.trace_id)
    query = select(
        *head["trace_id", "started", "ended", "has_root", "has_error"],
        select(func.count()).where(own).scalar_subquery(),
        select(func.sum(_spans.size)).where(own).scalar_subquery(),
    ).order_by(head.started.desc(), head.trace_id)
    return [TraceHead._make(row) for row in connection.execute(query)]


def spans_of(
    connection: Connection, project_id: int, trace_id: str, *, limit: int | None = None
) -> list[tuple[str, Span]]:
    """Each with its service: the root, then the others as they started."""
    query = select(_spans.service, _spans.body).filter_by(project_id=project_id, trace_id=trace_id)
    query = query.order_by(_spans.is_root.desc(), _spans.started, _spans.span_id).limit(limit)
    return [(service, Span.from_json(body)) for service, body in connection.execute(query)]


def delete_traces(connection: Connection, where: ColumnElement[bool]) -> int:
    return connection.execute(live_traces.delete().where(where)).rowcount


def ended_before(nanoseconds: int) -> ColumnElement[bool]:
    return _traces.ended < nanoseconds
