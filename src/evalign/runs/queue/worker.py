"""A worker: it shows that it is alive, notices those that are not, and joins every queued run.

Procrastinate's own worker loop ends when the database restarts and holds a fixed number of jobs,
so this one drives its queue instead.
"""

import asyncio
from time import monotonic

from sqlalchemy import Connection

from evalign.runs.queue.shifts import Shift, Workplace, log
from evalign.store import queue_jobs as jobs
from evalign.store.database import StoreError
from evalign.store.queue import queued_run_ids
from evalign.store.runs import get_run

_POLL_SECONDS = 0.2
_HEARTBEAT_SECONDS = 1.0
_MOST_RUNS = 32


class Worker:
    def __init__(self, place: Workplace) -> None:
        self._place = place
        self._id: int | None = None
        self._shifts: dict[int, tuple[Shift, asyncio.Task[None]]] = {}
        self._leaving = False
        self._beat_at = self._polled_at = self._in_touch_since = monotonic()

    def leave(self, *, urgent: bool) -> None:
        log.info("Stopping: keeping the answers under way and handing the rest back.")
        self._leaving = True
        for shift, _ in self._shifts.values():
            shift.leave(urgent=urgent)

    async def work(self) -> None:
        """Work until `leave` is called."""
        while self._shifts or not self._leaving:
            try:
                await self._poll()
            except StoreError as error:
                log.warning("%s Still trying.", error)
            await asyncio.sleep(_POLL_SECONDS)
        if self._id is not None:
            await self._place.store.writing(jobs.unregister_worker, self._id)

    async def _poll(self) -> None:
        store = self._place.store
        if self._id is None or monotonic() - self._beat_at > _HEARTBEAT_SECONDS:
            await self._beat()
        run_ids, self._place.workers_alive = await store.reading(_look)
        self._note_contact()
        for run_id in run_ids:
            if run_id not in self._shifts:
                run = await store.reading(get_run, run_id)
                if run and run.is_queued and self._id and not self._leaving:
                    shift = Shift(self._place, self._id, run)
                    self._shifts[run_id] = shift, asyncio.create_task(self._do(run_id, shift))

    async def _beat(self) -> None:
        store = self._place.store
        if self._id is not None and not await store.writing(_show_life, self._id):
            log.warning("This worker was silent for so long that others took over its work.")
            self._id = None
        if self._id is None:
            self._id = await store.writing(jobs.register_worker)
            log.info("Worker %d is ready for runs in %s.", self._id, store.location)
        self._beat_at = monotonic()
        self._note_contact()
        # After an outage every heartbeat is old, so the others get time to come back.
        if monotonic() - self._in_touch_since > jobs.DEAD_AFTER_SECONDS / 3:
            for dead in await asyncio.to_thread(self._clear_away):
                log.warning("Worker %d has died. Its chunks go to the others.", dead)

    def _clear_away(self) -> list[int]:
        """It must not wait out an outage, as `writing` would."""
        with self._place.store.write() as connection:
            jobs.drop_chunks_of_deleted_runs(connection)
            return jobs.remove_dead_workers(connection)

    def _note_contact(self) -> None:
        now = monotonic()
        if now - self._polled_at > jobs.DEAD_AFTER_SECONDS / 3:
            log.warning("Out of touch with the database for %.0f s.", now - self._polled_at)
            self._in_touch_since = now
        self._polled_at = now

    async def _do(self, run_id: int, shift: Shift) -> None:
        try:
            await shift.work()
        except StoreError as error:
            log.warning("Run %d: %s", run_id, error)
        except Exception:
            log.exception("Work on run %d broke off.", run_id)
            await asyncio.sleep(_HEARTBEAT_SECONDS)
        finally:
            del self._shifts[run_id]


def _show_life(connection: Connection, worker_id: int) -> bool:
    jobs.record_heartbeat(connection, worker_id)
    return jobs.hold_worker(connection, worker_id)


def _look(connection: Connection) -> tuple[list[int], int]:
    return queued_run_ids(connection, _MOST_RUNS), max(1, jobs.live_workers(connection))
