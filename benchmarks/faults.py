"""Judging under faults, through the command line and with default settings."""

import json
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import (
    EVALIGN,
    Figure,
    Stub,
    environment,
    made_up_rows,
    scratch,
    stub,
    timed_process,
)

IDEAL_LIMITED_SECONDS = 9.2
"""A first hundred at once, nine hundred more at 100 a second, and the last answer's 0.2 s."""


def run() -> Iterator[Figure]:
    yield from _failures_and_garbled_replies()
    yield from _rate_limit()
    yield from _interruption("kill -9", signal.SIGKILL, most_repeated=32)
    yield from _interruption("Ctrl-C", signal.SIGINT, most_repeated=0)
    yield from _reruns()


def _command(folder: Path, judge: Stub, rows: int, *options: str) -> list[str]:
    lines = (json.dumps(row) + "\n" for row in made_up_rows(rows))
    (folder / "rows.jsonl").write_text("".join(lines))
    chosen = () if "--config" in options else ("-e", "coherence")
    return [EVALIGN, "score", "rows.jsonl", *chosen, *judge.options, *options, "--out", "out.jsonl"]


def _rows_without_a_valid_score(folder: Path, rows: int) -> int:
    scored = map(json.loads, (folder / "out.jsonl").read_text().splitlines())
    return rows - sum(row["coherence"] in (1, 2, 3, 4, 5) for row in scored)


def _failures_and_garbled_replies() -> Iterator[Figure]:
    with scratch() as folder, stub(fail_rate=0.1, garble_rate=0.1) as judge:
        timing = timed_process(_command(folder, judge, 300), cwd=folder, codes=(0, 3))
        name = "300 rows, 10% of calls failing and 10% garbled"
        lost = _rows_without_a_valid_score(folder, 300)
        yield Figure(f"{name}: unscored or out of range", lost, "rows", at_most=0)
        yield Figure(f"{name}: time", timing.seconds)


def _rate_limit() -> Iterator[Figure]:
    with scratch() as folder, stub(rps_limit=100, latency_ms=200) as judge:
        timing = timed_process(_command(folder, judge, 1000), cwd=folder, codes=(0, 3))
        name = "1,000 rows, 100 requests/s, 200 ms"
        yield Figure(f"{name}: lost", _rows_without_a_valid_score(folder, 1000), "rows", at_most=0)
        yield Figure(f"{name}: time", timing.seconds, at_most=1.3 * IDEAL_LIMITED_SECONDS)
        refused = judge.stats()["statuses"].get("429", 0)
        yield Figure(f"{name}: answers of 429", refused, "calls", at_most=99)


def _interruption(name: str, sent: signal.Signals, most_repeated: int) -> Iterator[Figure]:
    with scratch() as folder, stub(latency_ms=200) as judge:
        command = _command(folder, judge, 400, "--concurrency", "16")
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=folder, env=environment(), **quiet) as process:
            while judge.stats()["ok"] < 200:
                if process.poll() is not None:
                    raise RuntimeError(f"{command} ended before half way")
                time.sleep(0.01)
            process.send_signal(sent)
        timed_process(command, cwd=folder)
        name = f"400 rows, 16 at once, {name} half way"
        repeated = judge.stats()["requests"] - 400
        yield Figure(f"{name}: repeated", repeated, "calls", at_most=most_repeated)
        yield Figure(f"{name}: lost", _rows_without_a_valid_score(folder, 400), "rows", at_most=0)


def _reruns() -> Iterator[Figure]:
    with scratch() as folder, stub() as judge:
        (folder / "strict.yaml").write_text('evaluators:\n  - {use: coherence, pass: "> 4"}\n')
        timed_process(_command(folder, judge, 400), cwd=folder)
        for name, options in (("unchanged", ()), ("new threshold", ("--config", "strict.yaml"))):
            before = judge.stats()["requests"]
            timed_process(_command(folder, judge, 400, *options), cwd=folder)
            made = judge.stats()["requests"] - before
            yield Figure(f"400 rows again, {name}", made, "calls", at_most=0)
