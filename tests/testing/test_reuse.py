import asyncio
import functools
import os
from pathlib import Path

import pytest

import evalign


def run(project, *names, reuse=True, **options):
    agents = project.agents(*names)
    return evalign.eval_sync("cases", "out", agents, silent=True, reuse=reuse, **options)


def test_agents_run_again_unless_asked_and_every_report_says_what_was_reused(
    cli, project, database
):
    project.cases(3)
    command = ("test", "cases", *project.options("slips"))
    for _ in range(2):
        assert "Reused" not in cli(*command).out
        assert project.take_calls() == [0, 1, 2]
    again = cli(*command, "--reuse", "--html=a.html", "--junit=a.xml", "--markdown=a.md")
    assert (again.code, project.take_calls()) == (1, [])
    for report in (again.out, *(Path(name).read_text() for name in ("a.html", "a.xml", "a.md"))):
        assert "Reused 3 of 3 traces, recorded 2" in report
    version = cli(*command, "--reuse", "--json").json["versions"]["slips"]
    assert (version["reused"], len(version["reused_from"])) == (3, 2)
    assert cli(*command, "--force").code == 1
    assert project.take_calls() == [0, 1, 2]
    assert cli(*command, "--force", "--reuse").code == 2


def test_a_change_that_no_file_shows_is_seen(cli, project, monkeypatch):
    project.write("cases/a.yaml", "inputs: [1]\ntest_nodes: []\nforbidden: [{name: wipe}]")
    project.write("moody.py", "import os\ndef ask(_): yield {'name': os.environ['M' + 'ODE']}")
    for mode, code in (("read", 0), ("wipe", 1)):
        monkeypatch.setenv("MODE", mode)
        assert cli("test", "cases", "--agent=a=moody.py:ask").code == code


def test_reuse_takes_nothing_from_before_the_latest_run(project):
    project.cases(2)
    run(project, "good", repeats=2, reuse=False)
    run(project, "good", reuse=False)
    project.take_calls()
    assert list(run(project, "good", repeats=2).run_summaries.reused) == [True, False] * 2
    assert project.take_calls() == [0, 1]


def test_a_name_given_to_another_agent_reuses_nothing(cli, project):
    project.cases(1)
    assert cli("test", "cases", "--agent=a=doublers.py:good").code == 0
    assert cli("test", "cases", "--agent=a=doublers.py:bad", "--reuse").code == 1


@pytest.mark.parametrize("module", ["doublers.py", "doublers"])
def test_a_declared_version_is_reused_until_it_changes(cli, project, module):
    project.cases(1)

    def calls(version, *flags):
        assert cli("test", "cases", f"--agent=a={module}:good#version={version}", *flags).code == 0
        return len(project.take_calls())

    assert [calls(1), calls(1), calls("v:2"), calls(1), calls(1, "--force")] == [1, 0, 1, 0, 1]


def test_an_endpoint_is_asked_again_unless_it_has_a_version(cli, project, server):
    project.write("cases/a.yaml", "inputs: [1]\ntest_nodes: []")

    def reused(url):
        return cli("test", "cases", f"--agent=a={url}", "--json").json["versions"]["a"]["reused"]

    versioned = f"{server.url}#version=1"
    assert [reused(url) for url in (server.url, server.url, versioned, versioned)] == [0, 0, 0, 1]


def test_a_rerun_repeats_only_edited_inputs_and_errors(cli, project, database):
    project.cases(4)
    command = ("test", "cases", *project.options("good", "crashes"), "--json", "--out=out")
    first = cli(*command)
    assert (first.code, first.err.split()[-1]) == (3, "--reuse")
    project.take_calls()
    project.case("c00", 0, "{func: eq, value: 99}")
    project.case("c02", 7)
    again = cli(*command, "--reuse")
    assert (again.code, project.take_calls()) == (3, [1, 7, 7])
    assert [(row["status"], row["reused"]) for row in again.json["results"]] == [
        *(("failed", True), ("passed", True), ("passed", False), ("passed", True)),
        *(("failed", True), ("error", False), ("passed", False), ("passed", True)),
    ]
    assert Path(".evalign/evalign.db").exists() == (database == "sqlite")


def test_edited_expectations_are_scored_again_and_edited_inputs_run_again(project):
    project.cases(3)
    run(project, "good")
    project.take_calls()
    project.case("c00", 0, "{func: eq, value: 99}")
    project.case("c01", 7)
    Path("cases/c02.yaml").rename("cases/renamed.yaml")
    result = run(project, "good")
    assert project.take_calls() == [7]
    assert list(result.run_summaries.status) == ["failed", "passed", "passed"]
    assert list(result.run_summaries.reused) == [True, False, True]


def test_errors_are_retried(project):
    project.cases(3)
    run(project, "crashes")
    project.take_calls()
    run(project, "crashes")
    assert project.take_calls() == [1]


def test_an_old_trace_never_hides_the_error_of_a_forced_run(project):
    project.write("cases/a.yaml", "inputs: [1]\ntest_nodes: []")

    def agent(number):
        if Path("outage.tmp").exists():
            raise ConnectionError

    def code(**options):
        return evalign.eval_sync("cases", "out", {"v": agent}, silent=True, **options).exit_code

    assert code() == 0
    Path("outage.tmp").touch()
    assert (code(force_run=True), code(reuse=True)) == (3, 3)


def test_an_edited_function_is_never_answered_from_stored_results(project):
    project.case("a", 1, "{func: mine, value: 0}")
    for distance in (0.25, 0.5):
        result = run(project, "good", eval_funcs={"mine": lambda out, expected, d=distance: d})
        assert list(result.run_summaries.distance) == [distance]
    assert project.take_calls() == [1]


def test_equal_inputs_and_equal_agents_keep_separate_traces(project):
    project.write("dice.py", "import os\ndef roll(number): return os.urandom(8).hex()")
    for name in "ab":
        project.write(
            f"cases/{name}.yaml",
            "inputs: [1]\ntest_nodes: [{name: roll, conditions: [{func: any}]}]",
        )
    agents = {"x": "dice.py:roll", "y": "dice.py:roll"}
    first, again = (
        list(evalign.eval_sync("cases", "out", agents, silent=True, reuse=True).run_details.actual)
        for _ in range(2)
    )
    assert len(set(first)) == 4
    assert again == first


def test_more_repeats_add_only_the_new_runs(project):
    project.cases(2)
    run(project, "good", repeats=2)
    assert project.take_calls() == [0, 0, 1, 1]
    result = run(project, "good", repeats=3)
    assert project.take_calls() == [0, 1]
    assert list(result.run_summaries["repeat"]) == [1, 2, 3, 1, 2, 3]
    assert len({path for path in result.run_summaries.trace_log_path if Path(path).exists()}) == 6


def test_eval_single_always_runs(project):
    project.cases(1)
    run(project, "good")
    evalign.eval_single_sync("doublers.py:good", "cases/c00.yaml")
    assert project.take_calls() == [0, 0]


def test_concurrency_is_bounded_and_used(project):
    project.cases(12)
    running, crowds = set(), []

    async def agent(number):
        running.add(number)
        await asyncio.sleep(0.1)
        crowds.append(len(running))
        running.remove(number)

    evalign.eval_sync("cases", "out", {"v": agent}, silent=True, concurrency=3)
    assert max(crowds) == 3


def test_an_agent_named_by_its_file_is_loaded_again_after_an_edit(project):
    project.write(
        "cases/a.yaml", "inputs: [1]\ntest_nodes: [{name: agent, conditions: [func: any]}]"
    )
    project.write("asker.py", "from phrases import TEXT\nask = lambda number: TEXT")
    for edit, text in enumerate(("old", "new")):
        project.write("phrases.py", f"TEXT = {text!r}")
        os.utime("phrases.py", (edit, edit))
        result = evalign.eval_sync("cases", "out", {"v": "asker.py:ask"}, silent=True)
        assert list(result.run_details.actual) == [text]


def test_a_module_imported_inside_the_agent_is_loaded_again_after_an_edit(project):
    project.write("cases/a.yaml", "inputs: [1]\ntest_nodes: [{name: ask, conditions: [func: any]}]")
    project.write(
        "lazy.py", "def ask(number):\n    import settings_of_lazy as s\n    return s.TEXT"
    )
    for text in ("old", "new"):
        project.write("settings_of_lazy.py", f"TEXT = {text!r}")
        result = evalign.eval_sync("cases", "out", {"v": "lazy.py:ask"}, silent=True)
        assert list(result.run_details.actual) == [text]


class Fixed:
    def __init__(self, answer):
        self.answer = answer

    def __call__(self, _):
        return self.answer


@pytest.mark.parametrize(
    "make",
    [
        lambda answer: lambda _: answer,
        lambda answer: functools.partial(Fixed.__call__, Fixed(answer)),
        lambda answer: Fixed(answer).__call__,
        Fixed,
    ],
    ids=["lambda", "partial", "method", "instance"],
)
def test_only_the_same_object_reuses_traces(project, make):
    project.write("cases/a.yaml", "inputs: [1]\ntest_nodes: []")

    def reused(agent):
        result = evalign.eval_sync("cases", "out", {"v": agent}, silent=True, reuse=True)
        return result.run_summaries.reused[0]

    good, bad = make("good"), make("bad")
    assert [reused(agent) for agent in (good, good, bad, good)] == [False, True, False, False]


def test_reuse_takes_the_latest_run_also_when_that_declared_a_version(cli, project, monkeypatch):
    project.write("cases/a.yaml", "inputs: [1]\ntest_nodes: []\nforbidden: [{name: wipe}]")
    project.write("moody.py", "import os\ndef ask(_): yield {'name': os.environ['MODE']}")

    def code(mode, version, *flags):
        monkeypatch.setenv("MODE", mode)
        return cli("test", "cases", f"--agent=z=moody.py:ask{version}", *flags).code

    assert [code("read", ""), code("wipe", "#version=2"), code("read", "", "--reuse")] == [0, 1, 1]
