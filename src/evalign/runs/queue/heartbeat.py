"""The transaction in which a session renews its part of a run's limits and hears of a stop.

It locks the run's row, so a run ends exactly once. It may be repeated after a lost connection.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection

from evalign.core.errors import RunStoppedError
from evalign.providers.budget import cap_reached
from evalign.runs.queue.dispatch import end_queued_run
from evalign.runs.queue.limits import Claim, EndpointGrant, EndpointUse
from evalign.runs.stops import stop_asked
from evalign.store import queue_jobs as jobs
from evalign.store.queue import (
    Share,
    database_time,
    hold_queued_run,
    save_share,
    shares_around,
    stop_queued_run,
)
from evalign.store.runs import add_progress

_SIGN_OF_LIFE_SECONDS = 2.0


@dataclass(frozen=True, kw_only=True)
class Heartbeat:
    run_id: int
    worker_id: int
    share_id: str
    budget: Claim | None
    endpoints: dict[str, EndpointUse]
    stop: RunStoppedError | None
    """The session's reason to stop the run for all workers."""
    is_last: bool


@dataclass
class Reply:
    budget: float = 0.0
    endpoints: dict[str, EndpointGrant] = field(default_factory=dict)
    stop: RunStoppedError | None = None
    has_ended: bool = False


def send_heartbeat(connection: Connection, heartbeat: Heartbeat) -> Reply | None:
    """Return None if the run is over, or if this worker was taken for dead."""
    run_id = heartbeat.run_id
    if not jobs.hold_worker(connection, heartbeat.worker_id):
        return None
    if (run := hold_queued_run(connection, run_id)) is None:
        return None
    others = _other_shares(connection, heartbeat)
    reply = _share_limits(connection, heartbeat, others)

    manager, queue = jobs.job_manager(connection), jobs.queue_of(run_id)
    present = {share.worker_id for share in others if share.run_id == run_id}
    if not heartbeat.is_last:
        present.add(heartbeat.worker_id)
    is_underway = False
    for job in manager.list_jobs(queue=queue, status="doing"):
        assert job.id
        if job.worker_id is None:  # Its worker has died.
            manager.retry_job_by_id(job.id, jobs.retry_time(job))
        elif job.worker_id in present:
            is_underway = True
    has_work = is_underway or bool(manager.list_queues(queue=queue))

    # A request to stop that leaves nothing undone came too late to matter.
    asked = stop_asked() if run.status != "running" and has_work else None
    reply.stop = run.stop or heartbeat.stop or reply.stop or asked
    if reply.stop and not run.stop:
        stop_queued_run(connection, run_id, reply.stop)
    if not (is_underway if reply.stop else has_work):
        end_queued_run(connection, run_id, reply.stop)
        reply.has_ended = True
    elif time.time() - run.heartbeat_at > _SIGN_OF_LIFE_SECONDS:
        add_progress(connection, run_id, {})
    return reply


def _other_shares(connection: Connection, heartbeat: Heartbeat) -> list[Share]:
    others = []
    for share in shares_around(connection, heartbeat.run_id):
        if share.id == heartbeat.share_id:
            continue
        if (share.run_id, share.worker_id) == (heartbeat.run_id, heartbeat.worker_id):
            # An earlier session of this worker broke off without a last heartbeat.
            share = share._replace(worker_id=None)
            save_share(connection, share)
        others.append(share)
    return others


def _share_limits(connection: Connection, heartbeat: Heartbeat, others: Sequence[Share]) -> Reply:
    reply, endpoints, run_id, spent = Reply(), {}, heartbeat.run_id, 0.0
    now = database_time(connection) if heartbeat.endpoints else 0.0
    for identity, use in heartbeat.endpoints.items():
        users = [share for share in others if share.worker_id and identity in share.endpoints]
        held = [share.endpoints[identity]["calls"] for share in users if share.run_id == run_id]
        paused_until = max([now, *(share.endpoints[identity]["paused_until"] for share in users)])
        calls = use.calls.granted(held) if use.calls else 0.0
        reply.endpoints[identity] = EndpointGrant(
            sharers=len(users) + 1, on_this_run=len(held) + 1, pause=paused_until - now, calls=calls
        )
        endpoints[identity] = {"calls": calls, "paused_until": now + use.pause}
    if claim := heartbeat.budget:
        on_this_run = [share for share in others if share.run_id == run_id]
        reply.budget, spent = claim.granted(share.held for share in on_this_run), claim.spent
        reply.stop = _out_of_money(claim, reply.budget, on_this_run)
    own = Share(heartbeat.share_id, run_id, heartbeat.worker_id, reply.budget, spent, endpoints)
    save_share(connection, own._replace(worker_id=None, held=spent) if heartbeat.is_last else own)
    return reply


def _out_of_money(claim: Claim, granted: float, others: Sequence[Share]) -> RunStoppedError | None:
    may_come_back = any(share.worker_id and share.held > share.spent for share in others)
    if claim.stuck_on is None or granted >= claim.least or may_come_back:
        return None
    spent = claim.spent + sum(share.held for share in others)
    return cap_reached(claim.limit, spent, claim.stuck_on)
