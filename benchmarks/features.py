"""Each feature through the CLI, the library and the studio's API, on a small and a large input.

The CLI and the library are timed as whole processes on a new store; the studio from upload to
export on a running server.
"""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import httpx

from benchmarks.harness import (
    EVALIGN,
    ROOT,
    Figure,
    Stub,
    made_up_rows,
    peer_python,
    scratch,
    stub,
    studio,
    timed_process,
)
from benchmarks.scoring import script
from benchmarks.suites import write_suite
from evalign.tables.writing import write_table

MODEL = "openai/stub"
RAG = ["faithfulness", "context_precision", "context_recall", "context_entity_recall"]
RAG += ["noise_sensitivity"]
PYTEST_OPTIONS = (
    "--disable-plugin-autoload",
    "-pevalign.pytest_plugin",
    "-oevalign_cases=cases",
    "-oevalign_agent=agent:v2",
)
Config = dict[str, list[dict]]


def scoring_features(judge: Stub) -> Iterator[tuple[str, int, str, Config]]:
    """Yield a name, the large input's rows, the format of input and output, and what to compute."""

    def using(*names: str, **fields: str) -> Config:
        return {"evaluators": [{"use": name, **fields} for name in names]}

    draft = {"name": "draft", "type": "prompt", "prompt": "{{input}}", "model": MODEL}
    message = {"messages": [{"role": "user", "content": "{{input}}"}]}
    reply = {"name": "reply", "url": f"{judge.url}/chat/completions", "body": message}
    yield "One judge", 5000, "csv", using("coherence", model=MODEL)
    yield "Five RAG metrics", 1000, "jsonl", using(*RAG, model=MODEL)
    yield "A prompt and an API column", 2500, "csv", {"columns": [draft, reply]}
    yield "Similarity", 100, "csv", using("similarity")
    for kind in ("csv", "xlsx", "jsonl"):
        yield f"Two checks, {kind}", 20_000, kind, using("exact_match", "contains")


def write_rows(path: Path, count: int) -> Path:
    rows = list(made_up_rows(count, seed=count))
    if path.suffix == ".jsonl":
        for row, other in zip(rows, made_up_rows(count, seed=count + 1), strict=True):
            text = "".join(other.values()) + row["input"]
            row["contexts"] = [text[start : start + 400] for start in range(0, 2000, 400)]
            row["input"] = row["input"][:80]
    write_table(path, list(rows[0]), (list(row.values()) for row in rows))
    return path


def in_process(command: list[object]) -> float:
    with scratch() as folder:
        return timed_process(command, cwd=folder).seconds


def python(code: str) -> list[object]:
    return [sys.executable, "-c", f"import evalign; {code}"]


def in_studio(client: httpx.Client, data: Path, config: Config) -> float:
    started = time.perf_counter()
    upload = client.post(f"/api/projects/1/uploads?name={data.name}", content=data.read_bytes())
    made = client.post("/api/projects/1/evaluations", json={"upload_id": upload.json()["id"]})
    api = f"/api/evaluations/{made.json()['id']}"
    for spec in (spec for section in config.values() for spec in section):
        client.post(f"{api}/columns", json={"spec": spec})
    client.post(f"{api}/runs", json={"force": True})
    while (status := client.get(f"{api}/latest-run").json()["status"]) == "running":
        time.sleep(0.1)
    assert status == "finished"
    client.get(f"{api}/export", params={"format": data.suffix[1:]})
    return time.perf_counter() - started


def scoring(folder: Path, judge: Stub, client: httpx.Client) -> Iterator[Figure]:
    client.post("/api/projects", json={"name": "Benchmark"})
    client.post("/api/models", json={"provider": "openai", "model": "stub", "base_url": judge.url})
    file = folder / "config.yaml"
    for name, large, kind, config in scoring_features(judge):
        file.write_text(json.dumps(config))
        for rows in (10, large):
            data, out = write_rows(folder / f"{rows}.{kind}", rows), f"out.{kind}"
            cli = [EVALIGN, "score", data, "--config", file, *judge.options, "--out", out]
            options = f"config='{file}', model='{MODEL}', base_url='{judge.url}'"
            library = python(f"evalign.score_sync('{data}', {options}).save('{out}')")
            served = in_studio(client, data, config)
            others = f"library {in_process(library):.2f} s, studio {served:.2f} s"
            yield Figure(f"{name}, {rows:,} rows: CLI", in_process(cli), note=others)


def testing() -> Iterator[Figure]:
    for cases in (10, 1000):
        with scratch() as folder:
            write_suite(folder, cases)
            commands = {
                "validate": [EVALIGN, "validate", "cases"],
                "test, one version": [EVALIGN, "test", "cases", "--agent=v=agent:v2", "--out=out"],
                "eval, one version": python(
                    "import agent; evalign.eval_sync('cases', agents={'v': agent.v1}).run_details"
                ),
                "pytest": [sys.executable, "-m", "pytest", *PYTEST_OPTIONS],
            }
            for name, command in commands.items():
                seconds = timed_process(command, cwd=folder).seconds
                yield Figure(f"{name}, {cases:,} cases", seconds)


def reading_traces(folder: Path) -> Iterator[Figure]:
    for steps in (10, 10_000):
        calls = [
            {"id": str(n), "function": {"name": f"tool_{n}", "arguments": json.dumps({"page": n})}}
            for n in range(steps)
        ]
        messages = [
            message
            for call in calls
            for message in (
                {"role": "assistant", "tool_calls": [call]},
                {"role": "tool", "tool_call_id": call["id"], "content": "Nothing found."},
            )
        ]
        (folder / "trace.json").write_text(json.dumps(messages))
        seconds = timed_process([EVALIGN, "trace", "trace.json"], cwd=folder).seconds
        yield Figure(f"trace, {steps:,} steps", seconds)
    yield Figure("demo", in_process([EVALIGN, "demo"]))


def rag_beside_ragas(folder: Path) -> Iterator[Figure]:
    data = write_rows(folder / "200.jsonl", 200)
    ours = [EVALIGN, "score", data, *(f"-e{name}" for name in RAG), "--concurrency=64"]
    ragas = [peer_python("ragas"), ROOT / "benchmarks/peers/ragas_rag.py"]
    for name, measure in (
        ("Evalign", lambda judge: in_process([*ours, *judge.options])),
        ("Ragas", lambda judge: script(ragas, data, judge, 64).seconds),
    ):
        with stub() as judge:
            seconds, served = measure(judge), judge.stats()
        characters = (served["prompt_chars"] + served["schema_chars"]) / 200
        note = f"{served['requests'] / 200:g} calls and {characters:,.0f} characters a row"
        yield Figure(f"Five RAG metrics, 200 rows: {name}", seconds, note=note)


def run() -> Iterator[Figure]:
    with scratch() as folder:
        with stub() as judge, studio(folder) as (client, _):
            yield from scoring(folder, judge, client)
        yield from testing()
        yield from reading_traces(folder)
        yield from rag_beside_ragas(folder)
