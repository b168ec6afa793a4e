"""Threads and tasks of the user's own that serve several cases."""

import asyncio
import contextvars
import queue
import threading
from concurrent.futures import Future

import pytest

from evalign import step
from evalign.traces import shared_workers

CASES = range(6)


@step
def lookup(key):
    return key


@pytest.fixture(autouse=True)
def _short_grace(monkeypatch):
    monkeypatch.setattr(shared_workers, "_GRACE_SECONDS", 0.1)


class Service:
    def __init__(self, jobs, *, early, send_context=False):
        self.jobs, self.send_context = jobs, send_context
        self.thread = threading.Thread(target=self.serve, daemon=True)
        self.together = threading.Barrier(len(CASES))
        if early:
            self.thread.start()

    def serve(self):
        while job := self.jobs.get():
            context, key, answer = job
            answer.set_result(context.run(lookup, key) if self.send_context else lookup(key))

    def __call__(self, key):
        if self.together.wait(30) == 0 and not self.thread.is_alive():
            self.thread.start()
        for _ in range(3):
            self.jobs.put((contextvars.copy_context(), key, answer := Future()))
            answer.result(30)
        self.together.wait(30)


def looked_up(traces):
    return [t.error or [s.output for s in t.steps if s.name == "lookup"] for t in traces]


@pytest.mark.parametrize("early", [True, False])
@pytest.mark.parametrize(
    ("kind", "send_context"), [(queue.Queue, False), (queue.SimpleQueue, True)]
)
def test_a_job_is_recorded_in_the_case_that_sent_it(run, early, kind, send_context):
    service = Service(kind(), early=early, send_context=send_context)
    for _ in range(2):  # the second time, the case that started the worker is long over
        assert looked_up(run(service, cases=CASES)) == [[key] * 3 for key in CASES]
    service.jobs.put(None)


@pytest.mark.parametrize("early", [True, False])
def test_a_job_whose_sender_is_unknown_makes_every_such_case_an_error(run, early):
    service = Service(queue.SimpleQueue(), early=early)
    found = looked_up(run(service, cases=CASES))
    service.jobs.put(None)
    assert all("cannot be told whose step" in error for error in found)


def served_by(handle):
    """An agent that sends one job to a thread, which `handle`s those of all cases."""
    jobs = queue.Queue()

    def agent(key):
        jobs.put((key, answer := Future()))
        return answer.result(30)

    threading.Thread(target=handle, args=((jobs.get() for _ in CASES),), daemon=True).start()
    return agent


def test_a_step_on_a_batch_makes_each_of_its_cases_an_error(run):
    def in_one_batch(jobs):
        keys, answers = zip(*jobs, strict=True)
        for key, answer in zip(lookup(keys), answers, strict=True):
            answer.set_result(key)

    found = looked_up(run(served_by(in_one_batch), cases=CASES))
    assert all("had taken the jobs of several cases" in error for error in found)


def test_a_job_answered_without_a_step_is_no_part_of_a_batch(run):
    def with_a_cache(jobs):
        for turn, (key, answer) in enumerate(jobs):
            answer.set_result([lookup(key)] if turn % 2 else [])

    traces = run(served_by(with_a_cache), cases=CASES)
    assert looked_up(traces) == [trace.output for trace in traces]
    assert sum(map(len, looked_up(traces))) == len(CASES) // 2


def test_a_worker_task_is_an_error_too(run):
    jobs, workers = asyncio.Queue(), []

    async def serve():
        while job := await jobs.get():
            lookup(job)
            jobs.task_done()

    async def agent(key):
        workers[:] = workers or [asyncio.create_task(serve())]
        await asyncio.sleep(0.2)
        jobs.put_nowait(key + 1)
        await jobs.join()

    found = looked_up(run(agent, cases=CASES))
    workers[0].get_loop().call_soon_threadsafe(jobs.put_nowait, None)
    assert all("cannot be told whose step" in error for error in found)


def test_a_queue_of_resources_moves_no_thread_to_another_case(run):
    pool = queue.Queue()
    pool.put("connection")

    def borrow(key):
        connection = pool.get()
        lookup(key)
        pool.put(connection)

    def agent(key):
        borrow(key)
        thread = threading.Thread(target=borrow, args=(key,))
        thread.start()
        thread.join()

    assert looked_up(run(agent, cases=CASES)) == [[key] * 2 for key in CASES]


def test_a_cases_own_workers_raise_no_doubt(run):
    async def agent(key):
        jobs = asyncio.Queue()
        jobs.put_nowait(key)

        async def work():
            lookup(await jobs.get())
            await asyncio.sleep(key / 20)

        await asyncio.create_task(work())

    assert looked_up(run(agent, cases=CASES)) == [[key] for key in CASES]
