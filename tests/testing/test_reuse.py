import asyncio
import os
import subprocess
from pathlib import Path

import evalign


def run(project, *names, **options):
    return evalign.eval_sync("cases", "out", project.agents(*names), silent=True, **options)


def test_an_unchanged_run_reuses_everything_and_says_so(cli, project, database):
    project.cases(3)
    reports = ("--out=out", "--html=a.html", "--junit=a.xml", "--markdown=a.md", "--json")
    first = cli("test", "cases", *project.options("slips"), *reports)
    Path("saved.json").write_text(first.out)
    assert project.take_calls() == [0, 1, 2]
    again = cli("test", "cases", *project.options("slips"), "--out=elsewhere")
    assert (again.code, project.take_calls()) == (1, [])
    assert "Reused 3 of 3 traces, recorded 2" in again.out
    assert cli("test", "cases", *project.options("slips"), "--force").code == 1
    assert project.take_calls() == [0, 1, 2]


def test_a_rerun_repeats_only_edited_inputs_and_errors(cli, project, database):
    project.cases(4)
    command = ("test", "cases", *project.options("good", "crashes"), "--json", "--out=out")
    assert cli(*command).code == 3
    project.take_calls()
    project.case("c00", 0, "{func: eq, value: 99}")
    project.case("c02", 7)
    again = cli(*command)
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


def test_an_edited_prompt_file_runs_the_agent_again(project):
    project.cases(1)
    for prompt in ("Be brief.", "Be kind."):
        project.write("prompts/system.txt", prompt)
        run(project, "good")
        assert project.take_calls() == [0]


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
    assert (code(force_run=True), code()) == (3, 3)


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
        list(evalign.eval_sync("cases", "out", agents, silent=True).run_details.actual)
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


def test_a_file_that_the_agent_writes_is_no_edit_until_someone_else_changes_it(project):
    project.cases(1)

    def writer(name):
        def agent(number):
            with Path(name).open("a") as notes:
                notes.write("x")

        return agent

    def notes_after_a_run(**agents):
        evalign.eval_sync("cases", "out", {"a": writer("a.txt"), **agents}, silent=True)
        return Path("a.txt").read_text()

    assert [notes_after_a_run(), notes_after_a_run(b=writer("b.txt")), notes_after_a_run()] == [
        "x"
    ] * 3
    Path("a.txt").write_text("edited")
    assert notes_after_a_run() == "editedx"


def test_data_that_the_agent_changes_itself_is_an_edit(project):
    project.cases(1)
    memory = []
    for _ in range(2):
        evalign.eval_sync("cases", "out", {"a": lambda number: memory.append(number)}, silent=True)
    assert memory == [0, 0]


def test_traces_made_while_a_prompt_was_edited_are_not_kept_for_the_old_prompt(project):
    project.write(
        "cases/a.yaml", "inputs: [1]\ntest_nodes: [{name: agent, conditions: [func: any]}]"
    )

    def agent(_):
        if Path("editing.tmp").exists():
            subprocess.run(["sh", "-c", "echo new > prompt.txt; rm editing.tmp"], check=True)
        return Path("prompt.txt").read_text().strip()

    Path("editing.tmp").touch()
    for expected in ("new", "old"):
        Path("prompt.txt").write_text("old")
        result = evalign.eval_sync("cases", "out", {"a": agent}, silent=True)
        assert list(result.run_details.actual) == [expected]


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
