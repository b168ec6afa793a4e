import csv
import json
import math
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from evalign.tables.reading import open_table

EVALIGN = [sys.executable, "-m", "evalign"]


@pytest.mark.parametrize(
    ("versions", "base", "code"),
    [
        (["good"], None, 0),
        (["slips"], None, 1),
        (["slips"], "slips", 1),
        (["crashes"], None, 3),
        (["slips", "crashes"], None, 3),
        (["slips", "good"], None, 1),
        (["slips", "good"], "slips", 0),
        (["crashes", "good"], "crashes", 0),
        (["good", "slips"], "good", 1),
    ],
)
def test_exit_codes(cli, project, versions, base, code):
    project.cases(3)
    ended = cli("test", "cases", *project.options(*versions), *(["--base", base] if base else []))
    assert ended.code == code


@pytest.mark.parametrize(("count", "code", "verdict"), [(3, 0, "cannot_tell"), (12, 1, "worse")])
def test_with_no_failed_case_only_a_significant_regression_fails(
    cli, project, count, code, verdict
):
    project.measured_cases(count)
    ended = cli("test", "cases", *project.options("good", "skewed"), "--base=good", "--json")
    assert (ended.code, ended.json["comparisons"][0]["verdict"]) == (code, verdict)
    skewed = ended.json["versions"]["skewed"]
    assert (skewed["aligned"], skewed["pass_rate"]["mean"]) == (count, 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing"], "no such case file or folder"),
        (["empty"], "holds no cases"),
        (["cases", "--base=god"], "Did you mean 'good'"),
        (["cases", "--repeats=0"], "repeats is 0"),
        (["cases", "--timeout=0"], "timeout is 0"),
        (["cases", "--concurrency=0"], "concurrency is 0"),
        (["cases", "--out=doublers.py"], "is a file"),
        (["cases", "--html=doublers.py/report.html"], "cannot be written"),
        (["cases", "--junit=cases/c00.yaml"], "already reads or writes"),
        (["cases", "--junit=same", "--html=same"], "already reads or writes"),
        (["cases", "--agent=GOOD=doublers.py:good"], "would share one folder"),
        (["cases", "--traces=good=empty"], "both name 'good'"),
    ],
)
def test_bad_usage_is_refused_before_any_agent_runs(cli, project, arguments, message):
    project.cases(2)
    Path("empty").mkdir()
    ended = cli("test", *arguments, *project.options("good"))
    assert (ended.code, project.take_calls()) == (2, [])
    assert message in ended.err


def test_every_broken_case_is_named_before_any_agent_runs(cli, project):
    project.cases(2)
    project.case("typo", 1, "{func: eqq, value: 2}")
    project.write("cases/silent.yaml", "test_nodes: []")
    ended = cli("test", "cases", *project.options("good"))
    assert (ended.code, project.take_calls()) == (2, [])
    assert "typo.yaml" in ended.err
    assert "silent.yaml: has no inputs" in ended.err


def test_a_judge_is_needed_up_front_and_paid_once(cli, project, server):
    project.write("talk.py", "def double(number): return 'two'")
    project.write(
        "cases/a.yaml",
        "inputs: [1]\ntest_nodes: [{name: double, conditions: [{func: chat_eval, value: '2'}]}]",
    )
    arguments = ("test", "cases", "--agent=v=talk.py:double", "--json")
    assert "No model is set" in cli(*arguments).err
    server.script = lambda body: {"reason": "The same.", "score": 0}
    for force in ([], [], ["--force"]):
        assert cli(*arguments, *server.options, *force).json["results"][0]["status"] == "passed"
    assert len(server.bodies) == 1


def test_own_functions_and_a_single_file(cli, project):
    project.case("near", 2, "{func: gap, value: 5, max_distance: 2}")
    project.write("mine.py", "def gap(out, expected): return abs(out - expected)")
    ended = cli("test", "cases/near.yaml", *project.options("good"), "--funcs=mine.py", "--json")
    assert [(r["datapoint"], r["distance"]) for r in ended.json["results"]] == [("near", 1)]


def test_a_hanging_agent_spoils_only_its_own_case(cli, project):
    project.cases(3)
    project.write(
        "slow.py",
        """
        import asyncio
        async def agent(number):
            await asyncio.sleep(60 if number == 1 else 0)
            yield {"name": "read"}
            yield {"name": "double", "output": number * 2}
        """,
    )
    ended = cli("test", "cases", "--agent=v=slow.py:agent", "--timeout=1", "--json")
    assert [row["status"] for row in ended.json["results"]] == ["passed", "error", "passed"]
    assert ended.json["versions"]["v"]["not_failed"]["mean"] == 1


def test_no_print_spoils_the_json_and_pandas_stays_out(project):
    project.write("cases/a.yaml", "inputs: [1]\ntest_nodes: []")
    project.write(
        "noisy.py",
        """
        import atexit, os, sys
        print("importing")
        atexit.register(lambda: print("pandas" in sys.modules, file=sys.stderr))
        def agent(number):
            print("thinking")
            os.write(1, b"from below Python")
        """,
    )
    command = [*EVALIGN, "test", "cases", "--agent=v=noisy:agent", "--json"]
    ended = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(ended.stdout)["versions"]["v"]["passed"] == 1
    assert "from below Python" in ended.stderr
    assert ended.stderr.endswith("False\n")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_keeps_its_traces(cli, project, stop):
    project.cases(6)
    project.write(
        "stalls.py",
        """
        import os, time
        from pathlib import Path
        from doublers import good
        def agent(number):
            if number == 4 and Path("stall.tmp").exists():
                time.sleep(1)
                Path("stall.tmp").unlink()
                time.sleep(60)
            yield from good(number)
        """,
    )
    Path("stall.tmp").touch()
    command = [*EVALIGN, "test", "cases", "--agent=v=stalls.py:agent", "--concurrency=1"]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        while Path("stall.tmp").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(stop)
        said = process.communicate()[1]
    assert "Traceback" not in said
    if stop == signal.SIGINT:
        assert f"evalign {' '.join(command[-4:])} --reuse" in said
    assert project.take_calls() == [0, 1, 2, 3]
    subprocess.run([*command, "--reuse"], capture_output=True, check=True)
    assert project.take_calls() == [4, 5]


def files_in(folder):
    return {
        path.relative_to(folder).as_posix()
        for path in Path(folder).rglob("[!.]*")
        if path.is_file()
    }


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_name_like_a_formula_reads_back_from_the_output_folder(cli, project):
    project.case("=one", 1)
    cli("test", "cases", *project.options("good", "slips"), "--out=out")
    for name in ("run_summaries.csv", "runs/good/summary.csv"):
        table = open_table(f"out/{name}")
        assert {row[table.columns.index("datapoint")] for row in table.rows()} == {"=one"}


def test_the_output_folder(cli, project):
    project.case("deep/one", 1)
    cli("test", "cases", *project.options("good", "slips"), "--out=out")
    each = (
        "summary.csv",
        "details.csv",
        "debug.json",
        "test_cases_loc.txt",
        "logs/deep/one.log.yaml",
    )
    assert files_in("out") == {
        *(f"{kind}_{part}.csv" for kind in ("run", "comp") for part in ("summaries", "details")),
        *(f"comparisons/good_slips/{part}.csv" for part in ("summary", "details")),
        *(f"runs/{version}/{file}" for version in ("good", "slips") for file in each),
    }
    rows = rows_of("out/run_summaries.csv")
    assert [(row["agent"], row["distance"]) for row in rows] == [("good", "0.0"), ("slips", "inf")]
    assert rows_of("out/runs/slips/summary.csv") == rows[1:]
    assert float(rows_of("out/comp_summaries.csv")[0]["total_score_change"]) == -math.inf
    assert all(Path(row["trace_log_path"]).is_file() for row in rows)


def test_only_our_own_stale_files_are_removed(cli, project):
    project.cases(3)
    cli("test", "cases", *project.options("good", "slips"), "--out=out")
    project.write("out/runs/slips/notes.txt", "mine")
    project.write("out/runs/slips/logs/c00.log.yaml", "edited, so mine too")
    project.write("out/runs/good/logs/c00.log.yaml", "damaged")
    untouched = Path("out/runs/good/logs/c01.log.yaml").stat().st_ino
    Path("cases/c02.yaml").unlink()

    cli("test", "cases", *project.options("good"), "--out=out", "--reuse")
    assert files_in("out/runs/slips") == {"notes.txt", "logs/c00.log.yaml"}
    assert files_in("out/runs/good/logs") == {"c00.log.yaml", "c01.log.yaml"}
    assert not Path("out/comparisons").exists()
    assert rows_of("out/comp_summaries.csv") == []
    assert "name: double" in Path("out/runs/good/logs/c00.log.yaml").read_text()
    assert Path("out/runs/good/logs/c01.log.yaml").stat().st_ino == untouched


def test_logs_that_a_run_reads_are_not_stale(cli, project):
    project.cases(2)
    cli("test", "cases", *project.options("good"), "--out=out")
    for _ in range(2):
        ended = cli("test", "cases", "--traces=old=out/runs/good/logs", "--out=out", "--json")
        assert ended.json["versions"]["old"]["passed"] == 2
        assert ended.json["versions"]["old"]["reused"] == 0


def test_a_version_name_cannot_leave_the_output_folder(cli, project):
    project.cases(1)
    cli("test", "cases", "--agent=../../openai/gpt=doublers.py:good", "--out=out")
    assert len(list(Path("out/runs").iterdir())) == 1
    assert not Path("openai").exists()


def test_a_file_of_one_trace_serves_its_namesake_or_a_case_named_on_its_own(cli, project):
    for name in ("run", "other"):
        project.write(f"cases/{name}.yaml", "test_nodes: [name: a]")
    project.write("run.json", '{"id": "9f3c", "steps": [{"name": "a", "output": 1}]}')

    def statuses(cases):
        results = cli("test", cases, "--traces=v=run.json", "--json").json["results"]
        return {row["datapoint"]: row["status"] for row in results}

    assert statuses("cases/other.yaml") == {"other": "passed"}
    assert statuses("cases") == {"other": "error", "run": "passed"}
