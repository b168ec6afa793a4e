"""Workers on PostgreSQL: faults in mid-run, scaling, a shared rate limit, and the store's speed."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg

from benchmarks.harness import (
    EVALIGN,
    Figure,
    Stub,
    UnavailableError,
    environment,
    made_up_rows,
    scratch,
    stub,
    timed_process,
)
from tests.support.postgres import PostgresServer, postgres_binaries
from tests.support.waiting import wait_until
from tests.support.workers import WorkerProcess


def run() -> Iterator[Figure]:
    if postgres_binaries() is None:
        raise UnavailableError("PostgreSQL is not installed")
    with PostgresServer() as server, scratch() as folder:
        for measure in (faults, scaling, rate_limit, store_speed):
            yield from measure(server, folder)


def faults(server: PostgresServer, folder: Path) -> Iterator[Figure]:
    rows = 20_000
    with stub(latency_ms=200) as judge, _team(server, 3) as (env, workers):
        started = time.perf_counter()
        command = _score(_table(folder, rows), judge, "--queue")
        with subprocess.Popen(command, env=environment(env), stdout=subprocess.PIPE) as scoring:
            wait_until(lambda: judge.stats()["ok"] > rows / 4 or time.sleep(0.1))
            workers[0].kill()
            wait_until(lambda: judge.stats()["ok"] > rows / 2 or time.sleep(0.1))
            server.stop()
            time.sleep(2)
            server.start()
            result = json.load(scoring.stdout)
        seconds, served = time.perf_counter() - started, judge.stats()
        with psycopg.connect(env["EVALIGN_DATABASE_URL"]) as connection:
            query = "SELECT count(*) FROM results WHERE status = 'scored'"
            (stored,) = connection.execute(query).fetchone()
    name = "20,000 rows, 3 workers, one killed, database restarted"
    assert result["evaluators"]["coherence"]["scored"] == stored
    yield Figure(f"{name}: cells scored", stored, "cells", at_least=rows, at_most=rows)
    repeated = 100 * (served["requests"] - rows) / rows
    note = f"the run reports {result['usage']['calls']:,} calls"
    yield Figure(f"{name}: calls repeated", repeated, "%", at_most=2, note=note)
    yield Figure(f"{name}: time", seconds)


def scaling(server: PostgresServer, folder: Path) -> Iterator[Figure]:
    seconds, table = {}, _table(folder, 2000)
    for count in (1, 4):
        with stub(latency_ms=500) as judge, _team(server, count, "--concurrency=16") as (env, _):
            seconds[count] = timed_process(_score(table, judge, "--queue"), env=env).seconds
            peak = judge.stats()["peak_in_flight"]
        name = f"2,000 rows, 0.5 s judge, {count} × 16 calls"
        yield Figure(name, seconds[count], note=f"ideal {62.5 / count:.1f} s; peak {peak} calls")
    yield Figure("Four workers against one", seconds[1] / seconds[4], "×", at_least=3.4)


def rate_limit(server: PostgresServer, folder: Path) -> Iterator[Figure]:
    with stub(latency_ms=200, rps_limit=100) as judge, _team(server, 4) as (env, _):
        timing = timed_process(_score(_table(folder, 2000), judge, "--queue"), env=env)
        refused = judge.stats()["statuses"].get("429", 0)
    name = "2,000 rows, 4 workers, 100 requests/s allowed"
    yield Figure(f"{name}: time", timing.seconds, note="ideal 19.2 s")
    yield Figure(f"{name}: refused", refused, "requests")


def store_speed(server: PostgresServer, folder: Path) -> Iterator[Figure]:
    check = [EVALIGN, "score", _table(folder, 100_000), "-e", "exact_match"]
    timing = timed_process(check, env={"EVALIGN_DATABASE_URL": server.new_database()})
    yield Figure("100,000 rows imported and checked on PostgreSQL", timing.seconds)
    timing = timed_process(check, cwd=folder)
    yield Figure("The same on SQLite", timing.seconds)
    timing = timed_process([EVALIGN, "copy-store", server.new_database()], cwd=folder)
    yield Figure("Copying that store", timing.seconds, note=f"{timing.peak_mb:.0f} MB")


@contextmanager
def _team(
    server: PostgresServer, count: int, *options: str
) -> Iterator[tuple[dict[str, str], list[WorkerProcess]]]:
    env = {"EVALIGN_DATABASE_URL": server.new_database()}
    with ExitStack() as stack:
        workers = [stack.enter_context(WorkerProcess(*options, env=env)) for _ in range(count)]
        for worker in workers:
            worker.wait_until_ready()
        yield env, workers


def _table(folder: Path, count: int) -> Path:
    path = folder / f"rows-{count}.jsonl"
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in made_up_rows(count))
    return path


def _score(table: Path, judge: Stub, *options: str) -> list[object]:
    return [EVALIGN, "score", table, "-e", "coherence", "--json", *judge.options, *options]
