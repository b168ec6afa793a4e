"""Runs every version on every case, reusing what it may and storing the rest as it arrives."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection

from evalign.cases.checking import Checker
from evalign.cases.results import CaseResult
from evalign.core.jsontext import digest
from evalign.runs.testing.documents import document, to_document, trace_document, trace_from
from evalign.runs.testing.records import Attempt, Attempts, CaseRecord
from evalign.runs.testing.schedule import Schedule
from evalign.store.database import Store
from evalign.store.test_runs import (
    Document,
    Reuse,
    find_reusable,
    read_documents,
    save_documents,
    save_reuse,
)
from evalign.store.writer import GroupWriter
from evalign.traces.agents import Agent
from evalign.traces.steps import Trace

# Waiting for a judge or a batch of embeddings should not keep the agents idle.
_CHECKS_AT_ONCE = 64


@dataclass(slots=True)
class _Job:
    case: CaseRecord
    version: str
    agent: Agent
    repeat: int
    trace_key: str | None
    check_key: str | None
    """Identifies the case and all that judges it; None if its results may not be reused."""
    trace_id: str | None = None
    recorded_at: float | None = None

    def result_key(self, trace_id: str) -> str | None:
        return self.check_key and digest(self.check_key, trace_id)


class Engine:
    def __init__(
        self, store: Store, writer: GroupWriter, checker: Checker, schedule: Schedule
    ) -> None:
        self._store, self._writer, self._checker, self._schedule = store, writer, checker, schedule
        self._agent_turns = asyncio.Semaphore(schedule.concurrency)

    async def run(
        self,
        cases: Sequence[CaseRecord],
        agents: Mapping[str, Agent],
        not_agent: Sequence[Path] | None,
        progress: Callable[[int, int], None] | None,
    ) -> None:
        """Fill in each case's attempts.

        `not_agent` names the files that are no part of any agent. With None, no trace is reused
        or kept for reuse.
        """
        fingerprints = {} if not_agent is None else _fingerprints(agents, not_agent)
        identities = await self._store.reading(_identities, fingerprints)
        jobs = self._plan(cases, agents, identities)
        left = jobs if self._schedule.force else await self._store.reading(_reuse, jobs)
        done, waiting = len(jobs) - len(left), iter(left)
        report = progress or (lambda done, total: None)
        report(done, len(jobs))

        async def work() -> None:
            nonlocal done
            for job in waiting:
                await self._attempt(job)
                done += 1
                report(done, len(jobs))

        workers = min(len(left), self._schedule.concurrency + _CHECKS_AT_ONCE)
        try:
            with chdir(Path.cwd()):  # an agent may leave it, and results have relative paths
                async with asyncio.TaskGroup() as group:
                    for _ in range(workers):
                        group.create_task(work())
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        finally:
            for agent in agents.values():
                await agent.aclose()
            if fresh := [job for job in left if job.agent.needs_inputs and not job.recorded_at]:
                for name, identity in identities.items():
                    if (agent := agents[name]).needs_inputs:
                        its = [job for job in fresh if job.version == name]
                        self._settle(identity, agent.fingerprint_after(not_agent or ()), its)
        for case in cases:
            for attempts in case.versions.values():
                attempts.each.sort(key=lambda attempt: attempt.repeat)

    def _settle(self, identity: str, fingerprint: str | None, fresh: Sequence[_Job]) -> None:
        """Let the agent be known again as its runs left it, unless it was edited during them."""
        entries = [(job.trace_key, None) for job in fresh if job.trace_key]
        for key, value in [(fingerprint, identity)] if fingerprint else entries:
            self._writer.queue(save_reuse, Reuse(key, value, time.time()))

    def _plan(
        self,
        cases: Sequence[CaseRecord],
        agents: Mapping[str, Agent],
        identities: Mapping[str, str],
    ) -> list[_Job]:
        jobs = []
        seen: Counter[tuple[str, str]] = Counter()
        for case in cases:
            check_key = self._checker.fingerprint(case.case)
            inputs = to_document(case.case.inputs)
            for name, agent in agents.items():
                case.versions[name] = Attempts()
                for repeat in range(self._schedule.repeats):
                    trace_key = None
                    if identity := identities.get(name):
                        # Equal inputs, or one agent under two names, still get a trace each:
                        # the statistics count them as separate evidence.
                        work = (identity, inputs if agent.needs_inputs else case.datapoint)
                        seen[work] += repeat == 0
                        trace_key = digest(*work, seen[work], repeat)
                    jobs.append(_Job(case, name, agent, repeat, trace_key, check_key))
        return jobs

    async def _attempt(self, job: _Job) -> None:
        await self._writer.room()
        if job.trace_id:
            trace_id = job.trace_id
            bodies = await self._store.reading(read_documents, [trace_id])
            trace = trace_from(bodies[trace_id], job.case.datapoint)
        else:
            trace = await self._record(job)
            trace_id = self._keep(trace_document(trace), job.trace_key, sound=trace.error is None)
        result = await self._checker.check(job.case.case, trace)
        sound = all(problem.kind != "error" for problem in result.problems)
        result_id = self._keep(document(result.to_json()), job.result_key(trace_id), sound=sound)
        _finish(job, trace_id, result_id, result)

    async def _record(self, job: _Job) -> Trace:
        async with self._agent_turns:
            trace = await job.agent.run(
                job.case.case.inputs,
                case_id=job.case.datapoint,
                timeout=self._schedule.timeout,
                repeat=job.repeat,
            )
        # Recorded traces never wait, which would starve the writer and hold back Ctrl-C.
        await asyncio.sleep(0)
        return trace

    def _keep(self, made: Document, key: str | None, *, sound: bool) -> str:
        self._writer.queue(save_documents, made)
        if key:
            self._writer.queue(save_reuse, Reuse(key, made.id if sound else None, time.time()))
        return made.id


def _fingerprints(agents: Mapping[str, Agent], not_agent: Sequence[Path]) -> dict[str, str]:
    return {
        name: found for name, agent in agents.items() if (found := agent.fingerprint(not_agent))
    }


def _identities(connection: Connection, fingerprints: Mapping[str, str]) -> dict[str, str]:
    """Map each version to the fingerprint that it had before earlier runs changed its state."""
    earlier = find_reusable(connection, fingerprints.values())
    return {name: earlier[key][0] if key in earlier else key for name, key in fingerprints.items()}


def _reuse(connection: Connection, jobs: Sequence[_Job]) -> list[_Job]:
    """Finish the jobs whose trace and result are both stored, and return the others."""
    traces = find_reusable(connection, (job.trace_key for job in jobs if job.trace_key))
    for job in jobs:
        job.trace_id, job.recorded_at = traces.get(job.trace_key or "", (None, None))
    keys = [job.trace_id and job.result_key(job.trace_id) for job in jobs]
    results = find_reusable(connection, filter(None, keys))
    bodies = read_documents(connection, (result_id for result_id, _ in results.values()))
    parsed = {result_id: CaseResult.from_json(body) for result_id, body in bodies.items()}
    left = []
    for job, key in zip(jobs, keys, strict=True):
        if job.trace_id and key in results:
            result_id, _ = results[key]
            _finish(job, job.trace_id, result_id, parsed[result_id])
        else:
            left.append(job)
    return left


def _finish(job: _Job, trace_id: str, result_id: str, result: CaseResult) -> None:
    # Reading a recording again would give the same steps, so there is no reuse to warn of.
    reused_from = job.recorded_at if job.agent.needs_inputs else None
    attempt = Attempt(job.repeat, trace_id, result_id, result, reused_from)
    job.case.versions[job.version].each.append(attempt)
