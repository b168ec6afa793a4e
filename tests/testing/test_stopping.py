"""A test run shows its progress, can be stopped, and keeps to a cost cap."""

import asyncio
import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from aiohttp import web

import evalign
from evalign.store.runs import runs_of_tests
from evalign.store.test_runs import find_run
from tests.support.model_server import completion
from tests.support.waiting import wait_until
from tests.testing.test_pytest_plugin import run_pytest

REPORTS = ["--out=out", "--junit=j.xml", "--html=r.html", "--markdown=c.md"]


@pytest.fixture
def judged(project, server):
    """Twelve cases. A call to their judge costs $1."""
    for number in range(12):
        project.case(f"c{number:02}", number, f"{{func: chat_eval, value: 'Twice {number}'}}")
    paid = {"model": "openai/m", "base_url": server.url, "prices": {"input": 1000, "output": 0}}
    project.write("evalign.yaml", json.dumps({"models": {"paid": paid}}))
    server.script = lambda body: web.json_response(
        completion({"reason": "Same.", "score": 0}, prompt_tokens=1000)
    )
    return ["test", "cases", *project.options("good"), "--model=paid"]


def test_the_cap_stops_a_run_that_its_command_continues(cli, judged, project, server, database):
    stopped = cli(*judged, "--max-cost=8", "--json")
    paid, version = len(server.bodies), stopped.json["versions"]["good"]
    assert (stopped.code, stopped.json["stopped"]["kind"]) == (3, "cost_cap")
    assert 0 < paid < 12
    assert stopped.json["usage"]["cost"] == pytest.approx(paid)
    assert (version["passed"], version["errors"]) == (paid, 12 - paid)
    assert "--max-cost changes it" in stopped.err
    assert stopped.err.endswith("--max-cost=8 --json --reuse\n")

    ran = project.take_calls()
    assert cli(*judged, "--reuse").code == 0
    assert (sorted(ran + project.take_calls()), len(server.bodies)) == (list(range(12)), 12)


def test_a_stopped_run_writes_beside_complete_reports(cli, judged, project):
    def contents():
        files = [*Path("out").rglob("*"), *map(Path, ("j.xml", "r.html", "c.md"))]
        return {file: file.read_bytes() for file in files if file.is_file()}

    assert cli(*judged, *REPORTS).code == 0
    complete = contents()
    project.case("c00", 0, "{func: chat_eval, value: 'Nothing'}")
    stopped = cli(*judged, *REPORTS, "--max-cost=0")
    assert (stopped.code, contents()) == (3, complete)
    assert "Wrote out.partial, j.partial.xml, r.partial.html, c.partial.md" in stopped.err
    assert "before this case was judged" not in stopped.out
    assert "<error" in Path("j.partial.xml").read_text()
    assert "Stopped early" in Path("c.partial.md").read_text()


def test_the_library_and_pytest_take_the_cap(judged, project, server):
    seen = []
    result = evalign.eval_sync(
        "cases",
        agents=project.agents("good", "twin"),
        model="paid",
        max_cost=0,
        progress=lambda *step: seen.append(step),
    )
    assert "`max_cost` changes it" in result.stopped
    assert (result.exit_code, result.comparisons["good", "twin"].verdict) == (3, "cannot_tell")
    assert seen[0] == (0, 24)

    settings = "cases = cases", "agent = doublers.py:good", "model = paid", "max_cost = 0"
    project.write("pytest.ini", "\n".join(["[pytest]", *(f"evalign_{s}" for s in settings)]))
    printed = run_pytest()
    assert "12 errors" in printed
    assert "evalign_max_cost changes it" in printed
    assert "to continue, run: pytest --evalign-reuse" in printed
    assert server.bodies == []


async def test_a_cancelled_run_is_stored_as_stopped(project, store):
    project.cases(6)

    async def agent(number):
        if number == 2:
            loop.call_soon_threadsafe(running.cancel)
            await asyncio.sleep(0.3)
        yield {"name": "read", "output": number}
        yield {"name": "double", "output": number * 2}

    loop = asyncio.get_running_loop()
    running = asyncio.create_task(evalign.eval("cases", agents={"v": agent}, concurrency=1))
    with pytest.raises(asyncio.CancelledError):
        await running
    run, test = (await store.reading(runs_of_tests, [1]))[1], await store.reading(find_run, 1)
    assert (run.status, run.stop_kind, run.done, run.total) == ("stopped", "interrupted", 3, 6)
    assert [test.summary["versions"]["v"][count] for count in ("passed", "errors")] == [3, 3]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to handle")
def test_sigterm_stops_a_run_as_ctrl_c_does(project):
    project.cases(200)
    project.write(
        "slow.py",
        """
        import time
        from doublers import good
        def agent(number):
            yield from good(number)
            time.sleep(0.2)
        """,
    )
    command = [
        sys.executable,
        "-m",
        "evalign",
        "test",
        "cases",
        "--agent=v=slow.py:agent",
        "--json",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        wait_until(Path("calls.log").exists)
        process.send_signal(signal.SIGTERM)
        out, err = process.communicate()
    assert process.returncode == 143
    assert b"Interrupted. Finished traces are kept." in err
    assert err.endswith(b"--json --reuse\n")
    assert 0 < json.loads(out)["versions"]["v"]["passed"] == len(project.take_calls()) < 200


def test_a_plain_run_loads_nothing_that_only_columns_or_the_studio_need(project):
    project.cases(1)
    command = [sys.executable, "-X", "importtime", "-m", "evalign", "test", "cases"]
    ended = subprocess.run([*command, *project.options("good")], capture_output=True, check=True)
    assert b"evalign.runs.service" in ended.stderr
    for module in (b"cryptography", b"evalign.columns.binding", b"evalign.runs.scoring.engine"):
        assert module not in ended.stderr


def test_deleting_a_run_stops_it(cli, project, store):
    project.cases(100)
    project.write(
        "deletes.py",
        """
        import time
        from doublers import good
        from evalign.store.database import open_store
        from evalign.store.test_runs import delete_run
        def agent(number):
            if number == 1:
                with open_store() as store, store.write() as connection:
                    delete_run(connection, 1)
            yield from good(number)
            time.sleep(0.05)
        """,
    )
    ended = cli("test", "cases", "--agent=v=deletes.py:agent", "--concurrency=1")
    assert (ended.code, "deleted" in ended.err) == (3, True)
    assert len(project.take_calls()) < 100
