"""Live traces: filing what applications send, reading it, and making tables and cases of it."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, Field
from sqlalchemy import Connection
from sqlalchemy.exc import IntegrityError

from evalign.cases.drafting import draft_case
from evalign.core.errors import InputError, NotFoundError, found
from evalign.core.inputs import Input, Name, Slice
from evalign.core.jsontext import as_text, to_json
from evalign.core.text import printable, shorten
from evalign.store import live_traces as queries
from evalign.store.accounts import has_accounts
from evalign.store.evaluations import Evaluation
from evalign.store.live_traces import Status, TraceHead
from evalign.studio.services.uploads import import_traces
from evalign.studio.services.workspace import Workspace
from evalign.tables.limits import Limit
from evalign.traces.otlp import Batch
from evalign.traces.rows import answer_of, question_of
from evalign.traces.secrets import Secrets, environment_secrets
from evalign.traces.spans.assembly import traces_from_spans
from evalign.traces.spans.searching import search_form, searched_text, span_values
from evalign.traces.spans.span import Span
from evalign.traces.steps import Step, Trace
from evalign.traces.values import MALFORMED

TraceId = Annotated[str, Field(pattern=r"^[0-9a-f]{1,32}$")]

MOST_TABLE_ROWS = 10_000
TRACE_SIZE = Limit("trace size", 128 << 20, "MB", "Start a new trace for each request.")

_PREVIEWED_SIZE = 500_000
_PREVIEW_WIDTH = 200
_TEXTS_SAVED_AT_ONCE = 256
_UNFINISHED = "# The root span of this trace has not arrived, so steps may be missing.\n"


class TraceFilter(Input):
    status: Status = "all"
    """A trace is finished once its root span has arrived."""
    search: Annotated[str, Field(max_length=200), AfterValidator(printable)] = ""
    """Text, in any case, in a span's name, service, error or values; or the start of an id."""


class TraceSlice(TraceFilter, Slice):
    pass


class TraceTable(TraceFilter):
    name: Name | None = None
    limit: Annotated[int, Field(ge=1, le=MOST_TABLE_ROWS)] = 1000
    """How many of the newest to take."""
    ids: Annotated[list[TraceId], Field(min_length=1, max_length=1000)] | None = None
    unfinished: bool = False
    """Also take traces without a root span, whose answer may still be to come."""


class PruneRequest(Input):
    older_than_days: Annotated[int, Field(ge=0, le=3650)]
    """0 takes them all, also those of a sender whose clock is ahead."""


@dataclass(frozen=True)
class TraceSummary:
    id: str
    name: str
    service: str
    started_at: float
    seconds: float
    spans: int
    is_finished: bool
    has_error: bool
    input: str
    output: str


@dataclass(frozen=True)
class TracePage:
    total: int
    traces: list[TraceSummary]


@dataclass(frozen=True)
class LiveTrace:
    summary: TraceSummary
    trace: Trace


@dataclass(frozen=True)
class PruneResult:
    deleted: int


def file_batches(workspace: Workspace, by_project: Mapping[int, Sequence[Batch]]) -> None:
    """Store batches of spans in one transaction."""
    try:
        with workspace.store.write() as connection:
            for project_id, batches in sorted(by_project.items()):
                sent = [
                    (service, span)
                    for batch in batches
                    for service in [shorten(as_text(batch.resource.get("service.name")), 200)]
                    for span in batch.spans
                ]
                queries.save_spans(connection, project_id, sent)
    except IntegrityError:
        raise NotFoundError("project") from None


def list_traces(workspace: Workspace, project_id: int, view: TraceSlice) -> TracePage:
    where = queries.matching(project_id, [view.status], _searched(workspace, project_id, view))
    with workspace.store.read() as connection:
        known = _known_secrets(connection)
        heads = queries.trace_heads(connection, where, limit=view.limit, offset=view.offset)
        # Of a large trace, the root span alone has to tell what it was about.
        previews = (
            _read(connection, project_id, head, known, 1 if head.size > _PREVIEWED_SIZE else None)
            for head in heads
        )
        summaries = [preview.summary for preview in previews if preview]
        return TracePage(queries.count_traces(connection, where), summaries)


def get_trace(workspace: Workspace, project_id: int, trace_id: str) -> LiveTrace:
    with workspace.store.read() as connection:
        heads = queries.trace_heads(
            connection, queries.matching(project_id, ids=[trace_id]), limit=1
        )
        head = found(next(iter(heads), None), "trace")
        return found(_read(connection, project_id, head, _known_secrets(connection)), "trace")


def draft_from(live: LiveTrace) -> str:
    return ("" if live.summary.is_finished else _UNFINISHED) + draft_case(live.trace)


def open_as_table(workspace: Workspace, project_id: int, wanted: TraceTable) -> Evaluation:
    """The table is a copy: spans that arrive later do not change it."""
    statuses: list[Status] = [wanted.status, "all" if wanted.unfinished else "finished"]
    search = _searched(workspace, project_id, wanted)
    where = queries.matching(project_id, statuses, search, wanted.ids or ())
    with workspace.store.read() as connection:
        heads = queries.trace_heads(connection, where, limit=wanted.limit)
    if not heads:
        raise InputError(
            "No trace matches."
            if wanted.unfinished
            else "No finished trace matches. Wait for its root span, or include unfinished traces."
        )

    def traces() -> Iterator[Trace]:
        with workspace.store.read() as connection:
            known = _known_secrets(connection)
            read = (_read(connection, project_id, head, known) for head in heads)
            yield from (live.trace for live in read if live)

    name = wanted.name or time.strftime("Traces of %Y-%m-%d %H:%M UTC", time.gmtime())
    return import_traces(workspace, project_id, name, traces())


def delete_trace(workspace: Workspace, project_id: int, trace_id: str) -> None:
    with workspace.store.write() as connection:
        if not queries.delete_traces(connection, queries.matching(project_id, ids=[trace_id])):
            raise NotFoundError("trace")


def prune_traces(workspace: Workspace, project_id: int, pruning: PruneRequest) -> PruneResult:
    where = queries.matching(project_id)
    if days := pruning.older_than_days:
        where &= queries.ended_before(time.time_ns() - days * 86400 * 10**9)
    with workspace.store.write() as connection:
        return PruneResult(queries.delete_traces(connection, where))


def _searched(workspace: Workspace, project_id: int, view: TraceFilter) -> str:
    """Return the text to look for, once the traces that have changed can be searched."""
    if not (search := search_form(view.search)):
        return ""
    with workspace.store.read() as connection:
        revisions = queries.traces_without_text(connection, project_id)
        known = _known_secrets(connection)
    ids = list(revisions)
    for start in range(0, len(ids), _TEXTS_SAVED_AT_ONCE):
        batch = ids[start : start + _TEXTS_SAVED_AT_ONCE]
        with workspace.store.read() as connection:
            texts = [
                (trace_id, revisions[trace_id], _text_of(sent, known.copy()))
                for trace_id, sent in queries.spans_by_trace(connection, project_id, batch)
            ]
        if texts:
            with workspace.store.write() as connection:
                queries.save_texts(connection, project_id, texts)
    return search


def _text_of(sent: list[tuple[str, Span]], secrets: Secrets) -> str:
    """Return a trace's searchable text. Secrets are hidden, or searching could reveal them."""
    values = [span_values(service, span) for service, span in sent]
    if secrets.may_be_in(to_json(values)):
        secrets.hide_trace(_assembled([span for _, span in sent]))
        values = secrets.hide(values)
    return searched_text(values)


def _known_secrets(connection: Connection) -> Secrets:
    """Return the secrets to hide. A team's server omits its own: a sender could test for them."""
    return Secrets(() if has_accounts(connection) else environment_secrets())


def _read(
    connection: Connection,
    project_id: int,
    head: TraceHead,
    known: Secrets,
    limit: int | None = None,
) -> LiveTrace | None:
    """The trace without its credentials, or None if it has just been deleted."""
    if limit is None:
        TRACE_SIZE.check(head.size, f"Trace {head.trace_id}")
    sent = queries.spans_of(connection, project_id, head.trace_id, limit=limit)
    if not sent:
        return None
    service, first = sent[0]
    secrets = known.copy()
    # An attribute that becomes no step, such as a request's header, may name what a step repeats.
    secrets.hide([span.attributes for _, span in sent])
    trace = secrets.hide_trace(_assembled([span for _, span in sent]))
    summary = TraceSummary(
        id=head.trace_id,
        name=shorten(secrets.hide(first.name), _PREVIEW_WIDTH),
        service=secrets.hide(service),
        started_at=head.started / 1e9,
        seconds=max(head.ended - head.started, 0) / 1e9,
        spans=head.spans,
        is_finished=head.has_root,
        has_error=head.has_error,
        input=shorten(question_of(trace) or "", _PREVIEW_WIDTH),
        output=shorten(answer_of(trace) or "", _PREVIEW_WIDTH),
    )
    return LiveTrace(summary, trace)


def _assembled(spans: list[Span]) -> Trace:
    """Assemble a trace. If its attributes cannot be read, it is shown as it was sent."""
    try:
        return traces_from_spans(spans)[0]
    except (*MALFORMED, RecursionError) as error:
        ordered = sorted(spans, key=lambda span: span.end)
        steps = [Step(span.name, span.attributes, error=span.error) for span in ordered]
        return Trace(spans[0].trace_id, steps, error=f"Its attributes cannot be read: {error}.")
