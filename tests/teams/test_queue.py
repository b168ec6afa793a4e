"""The queue's parts that need no worker process."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import text

import evalign
from evalign.core.errors import InputError
from evalign.runs.queue.allowances import Allowance
from evalign.runs.queue.exchange import MOST_FAILURES, Report, exchange
from evalign.runs.queue.gates import SharedGate
from evalign.runs.queue.handing import split_rows
from evalign.store import queue_jobs, queue_setup
from evalign.store.database import open_store
from evalign.store.queue_setup import install_queue, shipped_migrations
from evalign.store.runs import get_run
from evalign.store.writer import GroupWriter
from tests.support.rows import answers, write_csv


@pytest.fixture
def shared(postgres, monkeypatch):
    monkeypatch.setenv("EVALIGN_DATABASE_URL", postgres.new_database())
    with open_store() as store:
        yield store


@pytest.fixture
async def waiting(shared):
    """A submission of eight rows, as run 1, that no worker has touched."""
    told = asyncio.Event()
    rows = [{"output": "a", "ground_truth": "a"}] * 8
    submission = asyncio.create_task(
        evalign.score(rows, "exact_match", queue=True, progress=lambda *_: told.set())
    )
    await told.wait()
    yield submission
    submission.cancel()
    await asyncio.gather(submission, return_exceptions=True)


def report(store, worker_id, **news):
    nothing = {"working": (), "finished": (), "returned": (), "rows_wanted": 0, "uses": {}}
    fields = {**nothing, "money": None, "stop": None, "fault": None, "is_last": False, **news}
    with store.write() as connection:
        return exchange(
            connection, Report(run_id=1, worker_id=worker_id, share_id=str(worker_id), **fields)
        )


def register(store):
    with store.write() as connection:
        return queue_jobs.register_worker(connection)


@given(st.integers(0, 200_000))
def test_chunks_cover_every_row_once_and_end_small(count):
    chunks = list(split_rows(count))
    assert [chunk.start for chunk in chunks] == [0, *(chunk.stop for chunk in chunks)][:-1]
    assert sum(map(len, chunks)) == count
    assert all(len(chunk) <= 4 for chunk in chunks[-32:])


@given(st.lists(st.tuples(st.sampled_from("rscg"), st.integers(0, 2), st.integers(1, 9))))
def test_allowances_never_pass_their_limit_in_any_order_of_events(events):
    async def play():
        allowances = [Allowance(30) for _ in range(3)]
        held, claims, asked, spent = [0] * 3, [None] * 3, [[], [], []], 0
        for event, who, amount in events:
            own = allowances[who]
            if event == "r":
                asked[who].append((amount, asyncio.create_task(own.reserve(amount))))
            elif event == "s" and asked[who] and asked[who][0][1].done():
                reserved, _ = asked[who].pop(0)
                own.settle(reserved, min(amount, reserved))
                spent += min(amount, reserved)
            elif event == "c" and claims[who] is None:
                claims[who] = own.claim()
                held[who] = claims[who].granted(held[:who] + held[who + 1 :])
            elif event == "g" and claims[who]:
                own.allow(claims[who], held[who])
                claims[who] = None
            for _ in range(2):
                await asyncio.sleep(0)
            in_flight = sum(amount for amount, task in chain(*asked) if task.done())
            assert spent + in_flight <= sum(held) <= 30

    asyncio.run(play())


async def test_a_repeated_report_loses_no_chunk_and_the_run_ends_once(shared, waiting):
    worker = register(shared)
    lost = report(shared, worker, rows_wanted=8).chunks
    taken = report(shared, worker, rows_wanted=8).chunks
    assert [chunk.places for chunk in taken] == [chunk.places for chunk in lost] != []

    finished = [chunk.job_id for chunk in taken]
    assert report(shared, worker, finished=finished).concluded
    assert report(shared, worker, finished=finished) is None
    assert (await waiting).stopped is None


async def test_a_chunk_that_kills_its_workers_ends_the_run(shared, waiting, monkeypatch):
    monkeypatch.setattr("evalign.runs.queue.exchange.RETRY_SPREAD_SECONDS", 0)
    for _ in range(MOST_FAILURES):
        doomed = register(shared)
        assert report(shared, doomed, rows_wanted=1).chunks[0].places == range(4)
        with shared.write() as connection:
            queue_jobs.unregister_worker(connection, doomed)
    assert report(shared, register(shared), rows_wanted=1).concluded
    assert "its worker died" in (await waiting).stopped


async def test_cancelling_with_no_worker_leaves_nothing_queued(shared, waiting):
    waiting.cancel()
    await asyncio.gather(waiting, return_exceptions=True)
    with shared.read() as connection:
        assert get_run(connection, 1).stop_kind == "interrupted"
        assert not queue_jobs.has_chunks(connection, 1)


async def test_a_worker_that_waits_its_turn_still_counts_as_a_sharer(monkeypatch):
    monkeypatch.setattr("evalign.runs.queue.gates._LINGER_SECONDS", -1)
    gate = SharedGate(asyncio.Semaphore(1), None)
    await gate.enter("slow judge", None)
    gate.leave("slow judge")
    assert list(gate.uses(has_work=True)) == ["slow judge"]
    assert gate.uses(has_work=False) == {}


def test_many_can_set_up_the_queue_at_once(shared):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(install_queue, [shared] * 4))
    assert register(shared) == 1


def test_an_older_queue_is_upgraded_once_its_workers_have_left(shared, monkeypatch):
    older = shipped_migrations()[:-2]
    with monkeypatch.context() as patch:
        patch.setattr(queue_setup.SchemaManager, "get_schema", older[0].read_text)
        patch.setattr(queue_setup, "shipped_migrations", lambda: older[:1])
        install_queue(shared)
        patch.setattr(queue_setup, "shipped_migrations", lambda: older)
        patch.setattr(queue_setup, "live_workers", lambda connection: 0)
        install_queue(shared)
    worker = register(shared)
    with pytest.raises(InputError, match="older workers are using it"):
        install_queue(shared)

    with shared.write() as connection:
        queue_jobs.unregister_worker(connection, worker)
    install_queue(shared)
    with shared.read() as connection:
        assert connection.scalar(text("SELECT to_regproc('procrastinate_retry_job_v2')"))

    monkeypatch.setattr(queue_setup, "shipped_migrations", lambda: older)
    with pytest.raises(InputError, match="A newer Procrastinate"):
        install_queue(shared)


@pytest.mark.parametrize("command", [["worker"], ["score", "data.csv", "-e", "fluency", "--queue"]])
def test_the_embedded_store_has_no_workers(cli, command):
    write_csv(answers(2))
    done = cli(*command)
    assert done.code == 2
    assert "needs PostgreSQL" in done.err


@pytest.mark.parametrize(
    "options",
    [
        ["--model", "openai/m", "--base-url", "{url}?key=sk-hush-hush"],
        ["--model", "openai/m", "--base-url", "{url}", "--api-key-env", "sk-hush-hush"],
        ["--model", "named"],
    ],
)
def test_what_may_be_a_key_is_never_queued(shared, cli, server, options):
    named = f"models: {{named: {{model: openai/m, base_url: '{server.url}?k=sk-hush-hush'}}}}"
    Path("evalign.yaml").write_text(named)
    options = [option.format(url=server.url) for option in options]
    done = cli("score", write_csv(answers(2)), "-e", "fluency", "--queue", *options)
    assert done.code == 2
    assert "hush" not in done.err
    with shared.read() as connection:
        assert get_run(connection, 1) is None


async def test_a_chunk_can_flush_while_others_keep_writing(shared):
    writer, written = GroupWriter(shared), []
    loop = asyncio.get_running_loop()

    def write(connection, items):
        written.extend(items)
        if len(written) < 1000:
            loop.call_soon_threadsafe(writer.queue, write, "another chunk's")

    writer.queue(write, "mine")
    await writer.flush()
    assert written[0] == "mine"
    assert len(written) < 10
    written.extend(range(1000))
    await writer.flush()


async def test_a_transaction_that_a_frozen_worker_left_open_is_ended(shared, monkeypatch):
    monkeypatch.setattr(queue_setup, "DEAD_AFTER_SECONDS", 1)
    queue_setup.limit_idle_transactions(shared)
    freezes = [1.3, 0]

    def freeze(connection):
        time.sleep(freezes.pop(0))
        return connection.scalar(text("SELECT 1"))

    assert await shared.writing(freeze) == 1
    assert freezes == []
