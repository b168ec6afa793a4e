"""The one transaction in which a worker reports on a run and learns what to do next.

It holds the run's row, so a run ends exactly once, and it may be repeated after a lost connection.
"""

import random
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection

from evalign.core.errors import RunStoppedError
from evalign.providers.budget import cap_reached
from evalign.runs.queue.allowances import Claim
from evalign.runs.queue.gates import Company, Use
from evalign.runs.queue.handing import conclude
from evalign.runs.scoring.stops import stop_asked
from evalign.store import queue_jobs as jobs
from evalign.store.queue import Share, hold_queued_run, save_share, shares_around, stop_queued_run
from evalign.store.queue_jobs import Chunk
from evalign.store.runs import add_progress

MOST_FAILURES = 3
RETRY_SPREAD_SECONDS = 3.0
"""Chunks that failed together come back apart, so that a sound one is not blamed again."""
_HEARTBEAT_SECONDS = 2.0


@dataclass(frozen=True, kw_only=True)
class Report:
    """A chunk of this worker that is in none of the three collections has crashed."""

    run_id: int
    worker_id: int
    share_id: str
    working: Collection[int]
    finished: Collection[int]
    returned: Collection[int]
    rows_wanted: int
    money: Claim | None
    uses: dict[str, Use]
    stop: RunStoppedError | None
    fault: str | None
    is_last: bool


@dataclass
class Reply:
    chunks: list[Chunk] = field(default_factory=list)
    money: float = 0.0
    companies: dict[str, Company] = field(default_factory=dict)
    stop: RunStoppedError | None = None
    concluded: bool = False


def exchange(connection: Connection, report: Report) -> Reply | None:
    """None means that the run is over, or that this worker was given up for dead."""
    run_id = report.run_id
    if not jobs.hold_worker(connection, report.worker_id):
        return None
    if (run := hold_queued_run(connection, run_id)) is None:
        return None
    reply = _share_limits(connection, report)
    underway, failure = _settle_chunks(connection, report)
    reply.stop = run.stop or report.stop or failure or reply.stop
    if reply.stop or run.status != "running":
        # A stop that leaves nothing undone came too late to matter.
        if jobs.drop_chunks(connection, run_id, keep=underway) and not run.stop:
            reply.stop = reply.stop or stop_asked()
        if reply.stop and not run.stop:
            stop_queued_run(connection, run_id, reply.stop)
    else:
        reply.chunks = _take_chunks(connection, report)
    if not (underway or reply.chunks or jobs.has_chunks(connection, run_id)):
        conclude(connection, run_id, reply.stop)
        reply.concluded = True
    elif time.time() - run.heartbeat_at > _HEARTBEAT_SECONDS:
        add_progress(connection, run_id, {})
    return reply


def _take_chunks(connection: Connection, report: Report) -> list[Chunk]:
    chunks, wanted = [], report.rows_wanted
    while wanted > 0 and (chunk := jobs.take_chunk(connection, report.run_id, report.worker_id)):
        chunks.append(chunk)
        wanted -= len(chunk.places)
    return chunks


def _settle_chunks(
    connection: Connection, report: Report
) -> tuple[list[int], RunStoppedError | None]:
    """Return the chunks that somebody is still working on, and any reason to give up."""
    underway, failure = [], None
    for chunk in jobs.taken_chunks(connection, report.run_id):
        is_own = chunk.worker_id == report.worker_id
        if is_own and chunk.job_id in report.finished:
            jobs.finish_chunk(connection, chunk)
        elif is_own and chunk.job_id in report.returned:
            jobs.return_chunk(connection, chunk)
        elif chunk.job_id in report.working if is_own else chunk.worker_id is not None:
            underway.append(chunk.job_id)
        else:
            delay = chunk.failures * random.uniform(0, RETRY_SPREAD_SECONDS)
            jobs.retry_chunk(connection, chunk, delay)
            if chunk.failures + 1 >= MOST_FAILURES:
                failure = failure or _keeps_failing(chunk, report.fault if is_own else None)
    return underway, failure


def _keeps_failing(chunk: Chunk, fault: str | None) -> RunStoppedError:
    cause = fault or "its worker died, perhaps for lack of memory"
    return RunStoppedError(
        "fault",
        f"Work on rows {chunk.places.start + 1:,} to {chunk.places.stop:,} of this run failed "
        f"{MOST_FAILURES} times. The last time: {cause}. See the workers' logs.",
    )


def _share_limits(connection: Connection, report: Report) -> Reply:
    others = []
    for share in shares_around(connection, report.run_id):
        if share.id == report.share_id:
            continue
        if (share.run_id, share.worker_id) == (report.run_id, report.worker_id):
            share = share._replace(worker_id=None)  # An earlier shift broke off with no last word.
            save_share(connection, share)
        others.append(share)
    reply, endpoints = Reply(), {}
    now = jobs.database_time(connection) if report.uses else 0.0
    for identity, use in report.uses.items():
        company = reply.companies[identity] = _company(others, report.run_id, identity, use, now)
        endpoints[identity] = {"calls": company.calls, "paused_until": now + use.pause}
    if report.money:
        on_this_run = [share for share in others if share.run_id == report.run_id]
        reply.money = report.money.granted(share.held for share in on_this_run)
        reply.stop = _out_of_money(report.money, reply.money, on_this_run)
    spent = report.money.spent if report.money else 0.0
    own = Share(report.share_id, report.run_id, report.worker_id, reply.money, spent, endpoints)
    save_share(connection, own._replace(worker_id=None, held=spent) if report.is_last else own)
    return reply


def _company(others: Sequence[Share], run_id: int, identity: str, use: Use, now: float) -> Company:
    users = [share for share in others if share.worker_id and identity in share.endpoints]
    held = [share.endpoints[identity]["calls"] for share in users if share.run_id == run_id]
    paused_until = max([now, *(share.endpoints[identity]["paused_until"] for share in users)])
    return Company(
        sharers=len(users) + 1,
        on_this_run=len(held) + 1,
        pause=paused_until - now,
        calls=use.calls.granted(held) if use.calls else 0.0,
    )


def _out_of_money(claim: Claim, granted: float, others: Sequence[Share]) -> RunStoppedError | None:
    may_come_back = any(share.worker_id and share.held > share.spent for share in others)
    if claim.stuck_on is None or granted >= claim.least or may_come_back:
        return None
    spent = claim.spent + sum(share.held for share in others)
    return cap_reached(claim.limit, spent, claim.stuck_on)
