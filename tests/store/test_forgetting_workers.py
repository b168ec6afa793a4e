from sqlalchemy import text

from evalign.api.forgetting import forget_in
from evalign.store.forgetting.finding import ForgetScope
from tests.support.waiting import wait_until
from tests.support.workers import SlowJudge
from tests.teams.test_workers_studio import FLUENCY, SECRET, studio, team

__all__ = ["studio", "team"]


def test_a_worker_writes_no_forgotten_text_back(team, studio, server):
    studio.evaluation(FLUENCY, 300)
    team.hire(1, "--concurrency=8", env=SECRET)
    server.script = SlowJudge(0.2)
    studio.begin()
    wait_until(lambda: "Answer 11." in str(server.bodies))
    assert forget_in(
        studio.store, ForgetScope(), "Answer 11.", None, None, dry_run=False
    ).stopped_runs
    assert studio.ended().status == "stopped"
    with studio.store.read() as connection:
        assert "Answer 11." not in str(connection.execute(text("SELECT * FROM calls")).all())
