"""Alignment: whole warm `eval_single` calls in which every name matches every step."""

import asyncio
import json
import logging
import os
import random
import time
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import evalign
from benchmarks.harness import Figure, peer_python, scratch, timed_process
from evalign.cases.checking import Checker
from evalign.cases.functions import Functions
from evalign.cases.loading import load_case
from evalign.core.yamltext import dump_yaml
from evalign.providers.models import Models
from evalign.traces.steps import Step, Trace

DENSITIES = (0.03, 0.08, 0.15, 0.3)

# The peer's diagram is a stand-in that writes the same log: only its evaluation is compared.
PEER = """
import asyncio, json, sys, time, yaml
from pathlib import Path
from stringdale.eval import eval_single

case, values = Path(sys.argv[1]), json.loads(sys.argv[2])

class Logged:
    def __init__(self, value): self.value = value
    def pprint(self, file, **options):
        with open(file, "a") as log:
            log.write("---\\n" + yaml.safe_dump({"name": "step", "output": {"v": self.value}}))

def diagram(values):
    class Agent:
        finished = True
        async def arun(self, question):
            for value in values: yield Logged(value)
    return Agent

def call(values):
    functions = {"gap": lambda out, expected: abs(out - expected)}
    work = eval_single(diagram(values), case, log_dir=case.parent / "peer", eval_funcs=functions)
    return asyncio.run(work)[0]

call(values[:6])
started = time.perf_counter()
frame = call(values)
print(json.dumps([time.perf_counter() - started, frame.distance.sum()]))
"""


def gap(out: float, expected: float) -> float:
    return abs(out - expected)


def nodes_near(values: list[float], func: str = "gap") -> list[dict]:
    return [
        {"name": "step", "conditions": [{"key": "v", "func": func, "value": v}]} for v in values
    ]


def in_groups(nodes: list[dict], *starts: int) -> list[dict]:
    return [node | {"parallel": position not in starts} for position, node in enumerate(nodes)]


def in_random_order(nodes: list[dict], density: float, draw: random.Random) -> list[dict]:
    """Only the first node is free of `after`, so no order is implied beyond the drawn one."""
    ordered = [nodes[0], *(node | {"after": ["0"]} for node in nodes[1:])]
    for earlier, later in combinations(draw.sample(range(1, len(nodes)), len(nodes) - 1), 2):
        if draw.random() < density:
            ordered[later]["after"].append(str(earlier))
    return ordered


def timed_call(folder: Path, nodes: list[dict], values: list[float]) -> tuple[float, float | None]:
    def agent(question: str) -> Iterator[dict]:
        for value in values:
            yield {"name": "step", "output": {"v": value}}

    case = folder / "case.yaml"
    case.write_text(dump_yaml({"inputs": ["go"], "test_nodes": nodes}))
    with patch.object(logging.getLogger("evalign"), "warning") as warning:
        started = time.perf_counter()
        frame, _ = evalign.eval_single_sync(agent, case, log_dir=folder, eval_funcs={"gap": gap})
        seconds = time.perf_counter() - started
    if warning.called and "nodes found a step" not in str(warning.call_args):
        raise RuntimeError(f"neither aligned nor explained: {warning.call_args}")
    return seconds, None if frame is None else float(frame.distance.sum())


def wide_orders(folder: Path, draw: random.Random) -> Iterator[Figure]:
    def reals(count: int) -> list[float]:
        return [draw.random() for _ in range(count)]

    def positions(count: int) -> list[float]:
        return [draw.randrange(200) for _ in range(count)]

    def kinds(count: int, among: int) -> list[float]:
        return [draw.randrange(among) for _ in range(count)]

    def problems(count: int) -> Iterator[tuple[list[dict], list[float]]]:
        yield nodes_near(reals(count)), reals(200)
        yield nodes_near(positions(count)), list(range(200))
        for among in (1, 5, 40):  # nothing but ties; many; often no alignment at all
            yield nodes_near(kinds(count, among), "eq"), kinds(200, among)

    shapes = {
        "three parallel groups of 10": [(in_groups(n, 0, 10, 20), v) for n, v in problems(30)],
        "one fan of 30": [(in_groups(n, 0, 1, 31), v) for n, v in problems(32)],
        "random order of 40": [
            (in_random_order(n, density, draw), v) for density in DENSITIES for n, v in problems(40)
        ],
    }
    for name, cases in shapes.items():
        seconds = sorted(timed_call(folder, *case)[0] for case in cases)
        note = f"slowest of {len(seconds)}; median {seconds[len(seconds) // 2]:.2f} s"
        yield Figure(f"{name} on 200 steps", seconds[-1], at_most=10, note=note)


def small_cases(folder: Path, draw: random.Random) -> Iterator[Figure]:
    paths = [folder / f"{number}.yaml" for number in range(1000)]
    for path in paths:
        nodes = nodes_near([draw.randrange(4) for _ in range(5)], "eq")
        path.write_text(dump_yaml({"inputs": ["go"], "test_nodes": in_groups(nodes, 0, 1, 3, 4)}))
    traces = [
        Trace("run", [Step("step", {"v": draw.randrange(4)}) for _ in range(30)]) for _ in range(3)
    ]
    functions, started = Functions(), time.perf_counter()
    cases = [load_case(path, functions) for path in paths]
    yield Figure("read 1,000 cases of 5 nodes", time.perf_counter() - started, at_most=1)

    async def check_all() -> None:
        checker = Checker(functions, Models())
        for case in cases:
            for trace in traces:
                await checker.check(case, trace)

    started = time.perf_counter()
    asyncio.run(check_all())
    yield Figure("3,000 checks of 5 nodes on 30 steps", time.perf_counter() - started, at_most=3)


def beside_stringdale(folder: Path, draw: random.Random) -> Iterator[Figure]:
    nodes = nodes_near([draw.random() for _ in range(6)])
    values = [draw.random() for _ in range(40)]
    seconds, distance = sorted(timed_call(folder, nodes, values) for _ in range(9))[4]
    yield Figure("chain of 6 on 40 steps", seconds * 1000, "ms", note="median of 9")
    command = [peer_python("stringdale"), "-c", PEER, folder / "case.yaml", json.dumps(values)]
    peer = timed_process(command, cwd=folder)
    peer_seconds, peer_distance = json.loads(peer.stdout.splitlines()[-1])
    if abs(peer_distance - distance) > 1e-9:
        raise RuntimeError(f"stringdale's distance is {peer_distance}, ours {distance}")
    note = f"stringdale: {peer_seconds:.1f} s, {peer.peak_mb:,.0f} MB"
    yield Figure(
        "the same, times faster than stringdale",
        peer_seconds / seconds,
        "x",
        at_least=500,
        note=note,
    )


def run() -> Iterator[Figure]:
    draw = random.Random(0)
    with scratch() as folder, patch.dict(os.environ, EVALIGN_HOME=str(folder / "home")):
        timed_call(folder, nodes_near([0.5, 0.1]), [0.1, 0.5, 0.3])  # warm up
        nodes = nodes_near([draw.random() for _ in range(50)])
        seconds, _ = timed_call(folder, nodes, [draw.random() for _ in range(10_000)])
        yield Figure("chain of 50 on 10,000 steps", seconds, at_most=5)
        yield from wide_orders(folder, draw)
        yield from small_cases(folder, draw)
        yield from beside_stringdale(folder, draw)
