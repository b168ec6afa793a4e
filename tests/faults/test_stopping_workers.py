"""Stopping, continuing and failing on real workers."""

import shlex
import signal

import pytest

from tests.support.app import App
from tests.support.studio import running_studio
from tests.support.waiting import wait_until
from tests.support.workers import Team


@pytest.fixture(scope="module")
def standing_team(postgres):
    with Team(postgres.new_database()) as team:
        team.hire(1)
        yield team


@pytest.fixture
def team(standing_team, monkeypatch):
    monkeypatch.setenv("EVALIGN_DATABASE_URL", standing_team.url)
    return standing_team


def test_a_queued_run_stops_on_a_hanging_app_and_continues_only_with_reuse(team, server, cli):
    app = App(server)
    app.hangs_on = "Question 3?"
    submitted = team.submit(*app.command()[1:])
    wait_until(lambda: len(app.asked) == 4)
    submitted.send_signal(signal.SIGINT)
    printed = shlex.split(submitted.communicate(timeout=50)[1].splitlines()[-1])
    # The workers still take an answer that arrives in the next few seconds.
    wait_until(lambda: not team.ask("SELECT run_id FROM queued_runs"))
    app.hangs_on = None
    continued = cli(*printed[1:])
    assert (continued.code, continued.json["reused"], app.asked[4:]) == (0, 6, ["Question 3?"])
    app.reply = "wrong"
    afresh = cli(*app.command("--queue", "--json")).json
    assert (afresh["reused"], afresh["evaluators"]["exact_match"]["mean"]) == (0, 0)


def test_a_workers_failed_rerun_keeps_the_replies(team, server):
    app = App(server)
    with running_studio() as api:
        table = api.table([{"question": f"Question {n}?"} for n in range(6)])
        answer = table.add(app.column)
        table.run()
        app.reply = None
        run = table.run(cells="all")
        assert (run["done"], run["failed"], run["kept"]) == (6, 6, 6)
        assert table.numbers(filter=f"{answer}:error") == []
    assert team.ask(f"SELECT 1 FROM runs WHERE id = {run['id']} AND options LIKE '%notes%'")
