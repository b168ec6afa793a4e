"""A step is recorded in the case that caused it, wherever it ran, or else the case is an error."""

import asyncio
import builtins
import importlib
import json
import os
import queue
import signal
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from textwrap import dedent

import anyio
import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import Span

import evalign
from evalign.targets.recording import owners

HEADER = """
import asyncio, contextlib, contextvars, multiprocessing, queue, subprocess, sys, threading, time
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing.pool import ThreadPool
import evalign

@evalign.step
def delete_account(user):
    return "deleted"

def serve(user):
    if user == 0:
        delete_account(user)

def later(user):
    time.sleep(0.15)
    serve(user)

def start(work):
    threading.Thread(target=work, daemon=True).start()
"""

WORKER = """
    jobs, lock, started = queue.{queue}(), threading.Lock(), []
    def work():
        while True:
            context, user, answer = jobs.get()
            {handle}
            answer.set_result("ok")
    def begin():
        with lock:
            started[:] = started or [start(work)]
    {begin}
    def ask(user):
        time.sleep(0.02 * (2 - user))
        begin()
        time.sleep(0.05)
        jobs.put((contextvars.copy_context(), user, answer := Future()))
        return {reply}
"""


def worker(kind="Queue", handle="serve(user)", begin="begin()", reply="answer.result()"):
    return WORKER.format(queue=kind, handle=handle, begin=begin, reply=reply)


SPAN = "user or __import__('opentelemetry.trace').trace.get_tracer('t').start_span('delete_account').end()"  # noqa: E501

AGENTS = {
    "worker": worker(),
    "worker started by a case": worker(begin=""),
    "worker given the context": worker("SimpleQueue", "context.run(serve, user)"),
    "worker that nobody waits for": worker(handle="later(user)", reply="None"),
    "span in a worker": worker(handle=SPAN),
    "batch handed to a pool": """
        jobs, pool = queue.Queue(), ThreadPoolExecutor(1)
        def run(batch):
            for user, answer in batch:
                serve(user)
                answer.set_result("ok")
        def collect():
            while True:
                batch = [jobs.get()]
                time.sleep(0.1)
                while not jobs.empty():
                    batch.append(jobs.get())
                pool.submit(run, batch)
        start(collect)
        def ask(user):
            time.sleep(0.02 * user)
            jobs.put((user, answer := Future()))
            return answer.result()
    """,
    "batch sent by the first caller": """
        batch, lock = [], threading.Lock()
        def ask(user):
            time.sleep(0.02 * (2 - user))
            with lock:
                batch.append((user, answer := Future()))
                leads = len(batch) == 1
            if leads:
                time.sleep(0.15)
                with lock:
                    taken, batch[:] = list(batch), []
                for each, waiting in taken:
                    serve(each)
                    waiting.set_result("ok")
            return answer.result()
    """,
    "batch in a task of the first caller": """
        batch = []
        async def flush():
            await asyncio.sleep(0.15)
            while batch:
                user, answer = batch.pop()
                serve(user)
                answer.set_result("ok")
        async def ask(user):
            await asyncio.sleep(0.02 * (2 - user))
            batch.append((user, answer := asyncio.get_running_loop().create_future()))
            if len(batch) == 1:
                asyncio.create_task(flush())
            return await answer
    """,
    "worker task": """
        jobs, workers = asyncio.Queue(), []
        async def work():
            while True:
                serve(await jobs.get())
                jobs.task_done()
        async def ask(user):
            await asyncio.sleep(0.02 * (2 - user))
            workers[:] = workers or [asyncio.create_task(work())]
            await asyncio.sleep(0.05)
            jobs.put_nowait(user)
            await jobs.join()
    """,
    "thread left behind": "def ask(user): threading.Thread(target=later, args=(user,)).start()",
    "daemon left behind": "def ask(user): start(lambda: later(user))",
    "timer left behind": "def ask(user): threading.Timer(0.15, serve, (user,)).start()",
    "pool job left behind": "pool = ThreadPoolExecutor()\ndef ask(user): pool.submit(later, user)",
    "task left behind": """
        async def slowly(user):
            await asyncio.sleep(0.15)
            serve(user)
        async def ask(user):
            asyncio.create_task(slowly(user))
    """,
    "process pool": """
        def ask(user):
            with ProcessPoolExecutor(1) as pool:
                return pool.submit(serve, user).result()
    """,
    "shared pool of spawned processes": """
        pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        def ask(user):
            return pool.submit(serve, user).result()
    """,
    "pool made on import": """
        pool = multiprocessing.Pool(1)
        def ask(user):
            return pool.apply(serve, (user,))
    """,
    "subprocess": """
        def ask(user):
            code = f"import owned; owned.serve({user})"
            subprocess.run([sys.executable, "-c", code], check=True, env={})
    """,
    "batch sent by a timer, with no answer": """
        batch = []
        def flush():
            while batch:
                user, answer = batch.pop()
                serve(user)
                answer.set_result(None)
        def ask(user):
            time.sleep(0.02 * (2 - user))
            batch.append((user, answer := Future()))
            if len(batch) == 1:
                threading.Timer(0.15, flush).start()
            answer.result()
            time.sleep(0.1)
    """,
    "worker that ends when it is idle": """
        jobs, threads = queue.Queue(), []
        def work():
            with contextlib.suppress(queue.Empty):
                while True:
                    user, answer = jobs.get(timeout=0.1)
                    answer.put(serve(user))
        def ask(user):
            time.sleep(0.02 * (2 - user))
            jobs.put((user, answer := queue.Queue()))
            if not any(thread.is_alive() for thread in threads):
                threads.append(threading.Thread(target=work, daemon=True))
                threads[-1].start()
            answer.get()
            time.sleep(0.25)
    """,
    "worker on a SimpleQueue": worker("SimpleQueue", "later(user)", reply="None"),
    "ThreadPool": "pool = ThreadPool(2)\ndef ask(user): pool.apply(serve, (user,))",
    "call_later": "async def ask(user): asyncio.get_running_loop().call_later(0.3, serve, user)",
    "process pool job left behind": """
        pool = multiprocessing.Pool(1)
        def ask(user):
            pool.apply_async(later, (user,))
    """,
    "shell with an environment of its own": """
        def ask(user):
            command = f"{sys.executable} -c 'import owned; owned.serve({user})' && true"
            subprocess.run(command, shell=True, check=True, env={"TMPDIR": "."})
    """,
    "server on a pipe": """
        lock, servers = threading.Lock(), []
        CODE = "import owned, sys\\nfor line in sys.stdin: print(owned.serve(int(line)))"
        def ask(user):
            with lock:
                command = [sys.executable, "-uc", CODE]
                servers[:] = servers or [subprocess.Popen(command, stdin=-1, stdout=-1, bufsize=0)]
                servers[0].stdin.write(b"%d\\n" % user)
                servers[0].stdout.readline()
    """,
    "process left behind": """
        def ask(user):
            multiprocessing.Process(target=later, args=(user,)).start()
    """,
}


@pytest.fixture
def users(project):
    for user in range(3):
        forbidden = "forbidden: [{name: delete_account}]"
        project.write(f"cases/{user}.yaml", f"inputs: [{user}]\ntest_nodes: []\n{forbidden}")
    return project


@pytest.mark.parametrize("source", AGENTS.values(), ids=AGENTS)
def test_only_the_guilty_case_fails(users, source):
    users.write("owned.py", HEADER + dedent(source))
    # A process of its own, since the workers never end.
    command = [sys.executable, "-m", "evalign", "test", "cases", "--agent=a=owned.py:ask", "--json"]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    found = json.loads(ended.stdout)["results"]
    assert [row["status"] for row in found] == ["failed", "passed", "passed"], found


def statuses(agent, **options):
    result = evalign.eval_sync("cases", "out", {"a": agent}, silent=True, **options)
    return list(result.run_summaries.status)


@evalign.step
def delete_account(user):
    return "deleted"


def test_a_worker_that_is_never_seen_to_be_idle_gives_errors_and_nothing_to_reuse(
    users, monkeypatch
):
    monkeypatch.setattr(owners, "WORKER_SECONDS", 0.1)
    jobs, stop = [], threading.Event()

    def work():
        while not stop.wait(0.01):
            if jobs:
                jobs.pop().set_result(delete_account(0))

    def agent(_):
        jobs.append(answer := Future())
        return answer.result(30)

    (thread := threading.Thread(target=work)).start()
    try:
        assert statuses(agent) == statuses(agent, reuse=True) == ["error"] * 3
    finally:
        stop.set()
        thread.join()


def test_a_thread_that_does_not_end_is_no_pass(users, monkeypatch):
    monkeypatch.setattr(owners, "OWN_WORK_SECONDS", 0.1)
    monkeypatch.setattr(owners, "WORKER_SECONDS", 0.1)
    release = threading.Event()

    def agent(user):
        if user == 0:
            threading.Thread(target=lambda: release.wait(30)).start()

    assert statuses(agent) == ["error", "passed", "passed"]
    release.set()


def test_cases_with_their_own_tasks_and_executor_jobs_run_once_and_together(users):
    together, limit, calls = threading.Barrier(3), asyncio.Semaphore(1), []

    @evalign.step
    async def look_up():
        async with limit:
            await asyncio.sleep(0.01)

    async def agent(user):
        calls.append(user)
        await asyncio.to_thread(together.wait, 30)
        await asyncio.gather(look_up(), look_up())
        if user == 0:
            await anyio.to_thread.run_sync(delete_account, user)

    assert statuses(agent) == ["failed", "passed", "passed"]
    assert sorted(calls) == [0, 1, 2]


def test_cases_that_run_one_at_a_time_are_not_repeated(users):
    calls = []

    def agent(user):
        calls.append(user)
        if user == 1:
            threading.Timer(0.05, delete_account, (user,)).start()

    assert statuses(agent, concurrency=1) == ["passed", "failed", "passed"]
    assert calls == [0, 1, 2]


def test_a_process_pool_that_was_started_before_the_test(users):
    users.write("early.py", HEADER)
    script = """
        import early, evalign, multiprocessing
        if __name__ == "__main__":
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                pool.apply(early.serve, (1,))
                agents = {"a": lambda user: pool.apply(early.serve, (user,))}
                version = evalign.eval_sync("cases", "out", agents, silent=True).runs["a"]
                print(version.failed, version.passed)
    """
    users.write("main.py", script)
    assert subprocess.check_output([sys.executable, "main.py"], text=True, timeout=120) == "1 2\n"


def interpreter_state():
    classes = (threading.Thread, threading.Event, Future, ThreadPoolExecutor, subprocess.Popen)
    classes += (queue.Queue, asyncio.Queue, Span, trace.ProxyTracer)
    return (
        [dict(vars(kind)) for kind in classes],
        (sys.stdout, sys.stderr, builtins.__import__, importlib.import_module),
        (list(sys.meta_path), list(sys.path), dict(os.environ)),
    )


@pytest.mark.parametrize("name", ["returns", "raises", "hangs", "interrupts"])
def test_nothing_stays_patched(users, monkeypatch, name):
    monkeypatch.setattr(owners, "WORKER_SECONDS", 0.1)
    source = f"""
        import os, time
        def returns(user): print(user)
        def raises(user): raise ValueError
        def hangs(user): time.sleep(1)
        def interrupts(user): user or os.kill(os.getpid(), {signal.SIGINT.value}); time.sleep(1)
    """
    for version in ("v1", "v2"):
        users.write(f"{version}/patching.py", source)
    agents = {"v1": f"v1/patching.py:{name}", "v2": "v2/patching.py:returns"}
    before = interpreter_state()
    with pytest.raises(KeyboardInterrupt) if name == "interrupts" else nullcontext():
        evalign.eval_sync("cases", "out", agents, silent=True, timeout=0.3)
    assert interpreter_state() == before
