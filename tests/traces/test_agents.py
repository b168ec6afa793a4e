import asyncio
import functools
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import aiohttp
import pytest

from evalign import InputError, step
from evalign.targets.agents import as_agent, load_agent
from evalign.traces import values


@step
def before():
    return "kept"


def outputs(trace):
    return [(found.name, found.output) for found in trace.steps]


def sync_steps(question):
    yield {"name": "find", "output": question, "input": {"q": 1}, "kind": "tool"}
    yield {"name": "reply", "output": "done"}


async def async_steps(question):
    for item in sync_steps(question):
        yield item


@pytest.mark.parametrize(
    "agent", [sync_steps, async_steps, lambda q: async_steps(q), functools.partial(sync_steps)]
)
def test_a_generator_names_its_own_steps(run, agent):
    trace = run(agent, "q")
    assert outputs(trace) == [("find", "q"), ("reply", "done")]
    assert (trace.steps[0].kind, trace.steps[0].input, trace.output) == ("tool", {"q": 1}, "done")


def test_a_generator_of_anything_else_is_told_the_form(run):
    def agent(_):
        yield "token"

    assert 'must yield steps like {"name"' in run(agent, "q").error


def test_a_class_gets_an_instance_for_each_case_and_inputs_until_it_finishes(run):
    class Chat:
        def __init__(self):
            self.heard, self.finished = [], False

        async def __call__(self, text):
            self.heard.append(text)
            self.finished = text == "bye"
            return self.heard

    for _ in range(2):
        trace = run(Chat, "hi", "bye", "unheard")
        assert outputs(trace) == [("Chat", ["hi"]), ("Chat", ["hi", "bye"])]


def test_anything_shaped_like_a_diagram_runs(run):
    class Running:
        finished = False

        async def arun(self, given):
            yield SimpleNamespace(name="Start", output=given, node_func=None)
            yield SimpleNamespace(name="work", output=given * 2, input_=given, node_func=print)
            self.finished = given == 2

    for diagram in (Running, lambda: Running(), lambda **nodes: Running()):
        assert outputs(run(diagram, 1, 2, 3)) == [("work", 2), ("work", 4)]


def test_a_mapping_is_one_argument_unless_it_names_several(run):
    given = {"city": "Oslo", "days": 2}
    assert run(lambda request: request, given).output == given
    assert run(lambda city, days: city * days, given).output == "OsloOslo"
    assert "takes no input" in run(lambda: "text", "q").error


@pytest.mark.parametrize(
    "failure", [ValueError("no"), SystemExit(3), KeyboardInterrupt(), asyncio.CancelledError()]
)
@pytest.mark.parametrize("manner", ["sync", "async", "task"])
def test_an_agent_that_raises_spoils_only_its_own_case(run, failure, manner):
    def sync_agent(given):
        before()
        if given == "bad":
            raise failure
        return given

    async def async_agent(given):
        return sync_agent(given)

    async def task_agent(given):
        return await asyncio.create_task(async_agent(given))

    agent = {"sync": sync_agent, "async": async_agent, "task": task_agent}[manner]
    bad, good = run(agent, cases=["bad", "good"])
    assert bad.error.startswith(type(failure).__name__)
    assert "test_agents.py, line" in bad.error
    assert outputs(bad)[0] == ("before", "kept")
    assert (good.output, good.error) == ("good", None)


@pytest.mark.parametrize("manner", ["sync", "awaiting", "blocking"])
def test_an_agent_that_hangs_spoils_only_its_own_case(run, manner):
    release = threading.Event()

    @step
    def stuck():
        release.wait(60)

    def sync_agent(given):
        before()
        return stuck() if given == "hang" else given

    async def async_agent(given):
        before()
        if given != "hang":
            await asyncio.sleep(0.1)
            return given
        return stuck() if manner == "blocking" else await asyncio.to_thread(stuck)

    agent = sync_agent if manner == "sync" else async_agent
    first, hung, last = run(agent, cases=["a", "hang", "b"], timeout=1)
    release.set()
    assert hung.error == "The agent timed out after 1 s. It was in the step 'stuck'."
    assert outputs(hung)[0] == ("before", "kept")
    for trace, answer in ((first, "a"), (last, "b")):
        assert (trace.error, len(trace.steps), trace.output) == (None, 2, answer)


def test_time_that_other_cases_block_the_loop_is_not_counted(run):
    async def agent(given):
        threading.Event().wait(0.3)
        await asyncio.sleep(0.01)
        return given

    assert [trace.error for trace in run(agent, cases=range(5), timeout=1)] == [None] * 5


def test_cases_share_a_loop_so_an_agent_may_keep_locks_and_clients(run):
    lock = asyncio.Lock()

    async def agent(given):
        async with lock:
            await asyncio.sleep(0.005)
        return given

    for _ in range(2):
        assert [trace.output for trace in run(agent, cases=range(4))] == [0, 1, 2, 3]


async def test_an_agent_may_hold_a_session_of_the_callers_loop(server):
    async with aiohttp.ClientSession() as session:

        async def agent(_):
            async with session.post(server.url, json={}) as response:
                return response.status

        trace = await as_agent(agent).run(["q"], case_id="c", timeout=30)
    assert (trace.error, trace.output) == (None, 200)


def test_hung_threads_and_prints_affect_neither_exit_nor_output():
    script = """
import asyncio, sys, threading, time
from concurrent.futures import ThreadPoolExecutor
from evalign.targets.agents import as_agent

def pooled(_):
    print("noise")
    threading.Thread(target=time.sleep, args=(600,), daemon=False).start()
    ThreadPoolExecutor(1).submit(time.sleep, 600).result()
async def threaded(_):
    sys.stdout.buffer.write(b"noise")
    await asyncio.to_thread(time.sleep, 600)
async def blocking(_):
    time.sleep(600)
async def main():
    for agent in (pooled, threaded, blocking):
        print((await as_agent(agent).run([1], case_id="c", timeout=0.3)).error)
    print("opentelemetry" in sys.modules)
asyncio.run(main())
"""
    ended = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=120, check=True
    )
    assert ended.stdout == "The agent timed out after 0.3 s.\n" * 3 + "False\n"
    assert ended.stderr.count("noise") == 2


def test_an_output_past_the_limit_is_an_error_and_not_a_cut_value(run, monkeypatch):
    monkeypatch.setattr(values, "MAX_VALUES", 1000)
    doubled = ["x"]
    for _ in range(50):
        doubled = [doubled, doubled]
    assert "limit of 1,000 values" in run(lambda _: doubled, "q").error


@pytest.mark.parametrize(
    ("reference", "source"),
    [
        ("{}/bot.py", "import wording\nanswer = lambda q: wording.TEXT"),
        ("{}/bot.py", "from texts.short import TEXT\nanswer = lambda q: TEXT"),
        ("{}/bot.py", "def answer(q):\n import wording\n return wording.TEXT"),
        ("{}/bot.py", "def answer(q):\n from texts import short\n return short.TEXT"),
        ("{}/bot.py", "import kit\nanswer = lambda q: kit.text()"),
        ("{}/bot.py", "import importlib as i\nanswer = lambda q: i.import_module('wording').TEXT"),
        (
            "{}.bot",
            "import os, sys\nsys.path.append(os.path.dirname(__file__))\n"
            "import wording\nanswer = lambda q: wording.TEXT",
        ),
    ],
)
def test_versions_in_two_folders_each_import_their_own_modules(reference, source):
    for version in ("v1", "v2"):
        files = dict.fromkeys(("wording", "texts/short", "kit/part"), f"TEXT = {version!r}")
        files["kit/__init__"] = "def text():\n from . import part\n return part.TEXT"
        for name, text in {**files, "bot": source}.items():
            Path(version, name).parent.mkdir(exist_ok=True)
            Path(version, f"{name}.py").write_text(text)
    agents = [load_agent(f"{reference.format(version)}:answer") for version in ("v1", "v2")]

    async def outputs():
        runs = (agent.run(["q"], case_id="c", timeout=30) for agent in agents * 10)
        return [trace.error or trace.output for trace in await asyncio.gather(*runs)]

    assert asyncio.run(outputs()) == ["v1", "v2"] * 10


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("shop_bot", "MODULE:ATTR"),
        ("shop_bots:answer", "No module 'shop_bots'.*Did you mean 'shop_bot'"),
        ("shop_bot:anser", "Did you mean 'answer'"),
        ("shop_bot:LIMIT", "int cannot be run as an agent"),
        ("missing.py:answer", "no such Python file"),
        ("broken_bot:answer", "broken_bot.py, line 2: ModuleNotFoundError"),
        ("exiting_bot:answer", "SystemExit"),
        ("ftp://host/agent", "http://HOST"),
    ],
)
def test_a_bad_reference_names_its_fault(reference, message):
    Path("shop_bot.py").write_text("LIMIT = 3\ndef answer(question): return question")
    Path("broken_bot.py").write_text("\nimport not_installed_anywhere")
    Path("exiting_bot.py").write_text("raise SystemExit(1)")
    with pytest.raises(InputError, match=message):
        load_agent(reference)
