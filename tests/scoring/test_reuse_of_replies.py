"""The user's app is called again unless the user asks to reuse its replies."""

import shlex
import signal
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest

import evalign
from evalign.store.database import open_store
from evalign.store.runs import get_run
from tests.support.app import ROWS, App
from tests.support.rows import read_csv, write_csv
from tests.support.waiting import wait_until


@pytest.fixture
def app(server):
    return App(server)


def test_a_fixed_app_is_called_again_after_a_stopped_run(app, database):
    app.reply, app.judge_works = "wrong", False
    assert app.score("fluency").stopped
    app.reply, app.judge_works = "right", True
    again = app.score("fluency")
    assert (len(app.asked), again.reused, again.evaluators["exact_match"].mean) == (4, 0, 1)


def test_reuse_takes_the_latest_replies_and_says_from_when(app, database):
    assert app.score(reuse=True).reused == 0
    app.reply = "wrong"
    app.score("fluency")
    app.reply = "never asked for"
    reused = app.score(reuse=True)
    assert (app.asked, [row["answer"] for row in reused.rows()]) == ([], ["wrong"] * 4)
    assert reused.evaluators["exact_match"].mean == 0
    (origin,) = reused.to_dict()["reused_from"]
    assert (origin["column"], origin["cells"], reused.reused) == ("answer", 4, 4)
    day = f"{datetime.fromisoformat(origin['started_at']).astimezone():%Y-%m-%d}"
    assert f"Reused from the run of {day}" in reused._repr_html_()


def test_reuse_asks_about_new_and_edited_rows_and_for_a_changed_column(app, database):
    app.score(limit=3)
    rows = [ROWS[0] | {"question": "Edited?"}, *ROWS[1:]]
    assert app.score(rows=rows, reuse=True).reused == 2
    assert sorted(app.asked) == ["Edited?", "Question 3?"]
    app.column["url"] += "/v2"
    assert (app.score(rows=rows, reuse=True).reused, len(app.asked)) == (0, 4)


def cells_done(store):
    with store.read() as connection:
        return get_run(connection, 1).done


def test_ctrl_c_ends_a_hanging_run_and_prints_the_command_that_continues_it(app, cli):
    app.hangs_on = "Question 3?"
    command = [sys.executable, "-m", "evalign", *app.command()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
        wait_until(lambda: len(app.asked) == 4)
        with open_store() as store:
            wait_until(lambda: cells_done(store) == 6)
        child.send_signal(signal.SIGINT)
        printed = shlex.split(child.communicate(timeout=50)[1].splitlines()[-1])
    assert (child.returncode, printed) == (130, ["evalign", *app.command("--reuse")])
    app.hangs_on = None
    continued = cli(*printed[1:])
    assert (continued.code, app.asked[4:]) == (0, ["Question 3?"])
    assert "3 cells of answer, 3 cells of exact_match" in continued.out


def test_the_printed_command_holds_no_credentials(app, cli, server):
    app.judge_works = False
    judge = ["--model", "openai/scripted", "--base-url", f"{server.url}?key=s3cret-key"]
    stopped = cli("score", write_csv([{"answer": "Hi."}]), "-e", "fluency", *judge)
    assert stopped.err.endswith(f"--base-url '{server.url}?key=HIDDEN'\n")
    assert "s3cret" not in stopped.out + stopped.err


@pytest.mark.parametrize("fault", [{"judge_works": False}, {"reply": None}])
def test_an_incomplete_run_leaves_complete_files_alone(app, cli, server, fault):
    command = app.command("-e", "fluency", *server.options, "--out", "o.csv", "--html", "o.html")
    assert cli(*command).code == 0
    complete = [Path(name).read_bytes() for name in ("o.csv", "o.html")]
    vars(app).update(fault)
    failed = cli(*command, "--force")
    assert [Path(name).read_bytes() for name in ("o.csv", "o.html")] == complete
    assert (failed.code, "o.csv is left as it was" in failed.err) == (3, True)
    assert [row["fluency.status"] for row in read_csv("o.partial.csv")] == ["error"] * 4
    assert Path("o.partial.html").exists()


def test_a_config_may_be_a_mapping_in_an_estimate(app):
    config = {"columns": [app.column], "evaluators": ["fluency"]}
    estimate = evalign.estimate_sync(ROWS, config=config, **app.judge)
    assert (estimate.to_dict()["estimate"]["calls"], app.asked) == (4, [])
