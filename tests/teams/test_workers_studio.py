"""The studio's runs on workers."""

import pytest
from sqlalchemy import text

from evalign.runs.queue.dispatch import hand_over
from evalign.runs.scoring.datasets import Rows, import_rows
from evalign.store.database import open_store
from evalign.store.projects import default_project
from evalign.store.runs import get_run
from evalign.studio.services import runs
from evalign.studio.services.columns import ComputedColumn, save_computed
from evalign.studio.services.connections import ConnectionForm, save_connection
from evalign.studio.services.workspace import Workspace
from evalign.tables.reading import open_table
from tests.support.rows import answers
from tests.support.waiting import wait_until
from tests.support.workers import SlowJudge, Team

SECRET = {"EVALIGN_SECRET_KEY": "shared by the studio and its workers"}
FLUENCY = {"use": "fluency", "model": "judge"}


class Studio(Workspace):
    def evaluation(self, spec, rows):
        with self.store.write() as connection:
            project_id = default_project(connection)
        table = Rows(open_table(answers(rows)))
        self.evaluation_id = import_rows(self.store, project_id, "Answers", table)
        save_computed(self, self.evaluation_id, ComputedColumn(spec=spec))

    def begin(self, **request):
        return runs.begin_run(self, self.evaluation_id, runs.RunRequest(**request)).id

    def ended(self):
        wait_until(lambda: not runs.latest_progress(self, self.evaluation_id).is_active)
        return runs.latest_progress(self, self.evaluation_id)


@pytest.fixture
def team(postgres):
    with Team(postgres.new_database()) as team:
        yield team


@pytest.fixture
def studio(team, server, monkeypatch):
    monkeypatch.setenv(*next(iter(SECRET.items())))
    with open_store(team.url) as store:
        workspace = Studio(store)
        form = ConnectionForm(
            provider="openai",
            model="scripted",
            name="judge",
            base_url=server.url,
            key="a-stored-key",
            input_price=1,
            output_price=1,
        )
        save_connection(workspace, form)
        with workspace.runner:
            yield workspace


def test_a_live_worker_gets_the_run_and_it_can_be_stopped_and_resumed(team, studio, server):
    studio.evaluation(FLUENCY, 300)
    studio.begin(rows=[0, 1])
    assert studio.ended().done == 2

    [worker] = team.hire(1, "--concurrency=8", env=SECRET)
    server.script = judge = SlowJudge(0.2)
    run_id = studio.begin(rows=list(range(0, 300, 2)), max_cost=5)
    wait_until(lambda: len(server.bodies) > 10)
    runs.stop_run(studio, studio.evaluation_id, run_id)
    assert studio.ended().stop_kind == "asked"
    judge.seconds = 0
    runs.resume_run(studio, studio.evaluation_id, run_id)

    ended = studio.ended()
    assert (ended.status, ended.done, ended.usage["calls"]) == ("finished", 149, 149)
    assert len(server.bodies) == 151
    assert worker.log.count(f"Working on run {run_id}") == 2
    assert {request.headers["Authorization"] for request in server.requests} == {
        "Bearer a-stored-key"
    }


def test_a_studio_column_never_reads_a_workers_environment(team, studio, server, monkeypatch):
    monkeypatch.setenv("APP_TOKEN", "the-studios-token")
    team.hire(1, env={"APP_TOKEN": "the-workers-token"})
    api = {"url": server.url, "headers": {"X-Token": "${APP_TOKEN}"}, "body": {"q": "{{answer}}"}}
    studio.evaluation({"name": "app", "type": "api", **api}, 3)
    studio.begin()
    assert studio.ended().done == 3

    def hand_over_anyway(run_id):
        with studio.store.write() as connection:
            hand_over(connection, get_run(connection, run_id))

    monkeypatch.setattr(studio.runner, "launch", hand_over_anyway)
    studio.begin(cells="all")
    assert "APP_TOKEN" in studio.ended().message
    assert [request.headers["X-Token"] for request in server.requests] == ["the-studios-token"] * 3


def test_the_studio_takes_a_run_back_when_no_worker_is_left(team, studio, server):
    [worker] = team.hire(1, "--concurrency=2", env=SECRET)
    server.script = judge = SlowJudge(0.1)
    studio.evaluation(FLUENCY, 100)
    studio.begin()
    wait_until(lambda: len(server.bodies) > 10)
    worker.terminate()
    worker.wait()
    judge.seconds = 0
    with studio.store.write() as connection:
        connection.execute(text("UPDATE runs SET heartbeat_at = heartbeat_at - 60"))

    ended = studio.ended()
    assert (ended.status, ended.done, ended.usage["calls"]) == ("finished", 100, 100)
    assert len(server.bodies) == 100


def test_a_worker_uses_the_words_of_the_interface_that_started_the_run(team, studio):
    studio.evaluation(FLUENCY, 4)
    [worker] = team.hire(1, env=SECRET)
    run_id = studio.begin(max_cost=0)
    assert "“Cost cap” changes it" in studio.ended().message
    assert f"run {run_id}" in worker.log.lower()
