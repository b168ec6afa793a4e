"""Large suites of agent tests through the CLI, and the fixed cost of one `eval_single`."""

import json
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import EVALIGN, Figure, scratch, timed_process

CASES, STEPS, VERSIONS = 1000, 30, ("v1", "v2", "v3")

AGENT = f"""
def version(slip):
    def agent(order):
        for number in range({STEPS}):
            wrong = slip and number == 11 and order % slip == 0
            yield {{
                "name": f"tool_{{number % 10}}",
                "input": {{"order": order, "page": number}},
                "output": {{
                    "value": -1 if wrong else order * 100 + number,
                    "text": f"Order {{order}} passed stage {{number}} on its way to the depot.",
                }},
            }}
    return agent

v1, v2, v3 = version(10), version(0), version(4)
"""

SINGLE = """
import json, time, agent, evalign
seconds = []
for _ in range(31):
    started = time.perf_counter()
    frame, _ = evalign.eval_single_sync(agent.v2, "cases/group0/0.yaml")
    seconds.append(time.perf_counter() - started)
    assert len(frame) == 5
print(json.dumps(seconds[1:]))
"""


def write_suite(folder: Path, count: int) -> None:
    (folder / "agent.py").write_text(AGENT)
    for order in range(count):
        nodes = "".join(
            f"  - name: tool_{number % 10}\n    conditions:\n"
            f"      - {{key: value, func: eq, value: {order * 100 + number}}}\n"
            for number in (2, 11, 15, 23, 29)
        )
        path = folder / "cases" / f"group{order % 5}" / f"{order}.yaml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"inputs: [{order}]\ntest_nodes:\n{nodes}")


def run() -> Iterator[Figure]:
    name = f"{CASES:,} cases x {len(VERSIONS)} versions of {STEPS} steps"
    with scratch() as folder:
        write_suite(folder, CASES)
        live = [f"--agent={version}=agent:{version}" for version in VERSIONS]
        recorded = [f"--traces={version}=live/runs/{version}/logs" for version in VERSIONS]
        for kind, versions in (("live", live), ("recorded", recorded)):
            command = [EVALIGN, "test", "cases", *versions, "--base=v1", f"--out={kind}"]
            for label, limit, flags in (("first run", 15, []), ("with --reuse", 3, ["--reuse"])):
                timing = timed_process([*command, *flags], cwd=folder, codes=(1,))
                if "v2 is better" not in timing.stdout or "v3 is worse" not in timing.stdout:
                    raise RuntimeError(f"Unexpected verdicts:\n{timing.stdout}")
                note = f"{timing.cpu_seconds:.1f} s of CPU, {timing.peak_mb:.0f} MB"
                yield Figure(f"{name}, {kind}, {label}", timing.seconds, at_most=limit, note=note)

        timed_process([*command, "--html=report.html"], cwd=folder, codes=(1,))
        yield Figure(f"{name}, HTML report", (folder / "report.html").stat().st_size / 1e6, "MB")

        seconds = json.loads(timed_process([sys.executable, "-c", SINGLE], cwd=folder).stdout)
        yield Figure("Warm eval_single, 5 nodes", statistics.median(seconds) * 1000, "ms", 40)
