"""A label judge on a real worker and a real PostgreSQL."""

import json
from pathlib import Path

from tests.evaluators.test_choice import INTENT, ROWS, by_word
from tests.support.rows import read_csv, write_csv
from tests.support.workers import Team


def test_workers_give_labels(postgres, server):
    server.script = by_word
    choices = {"refund": "Money back", "other": "Anything else", "1": "A number"}
    with Team(postgres.new_database()) as team:
        team.hire(1)
        for passing, rate in (("refund", 0.75), ("other", 0.25)):
            judge = INTENT | {"choices": choices, "pass": passing}
            Path("intent.yaml").write_text(json.dumps({"evaluators": [judge]}))
            options = ["--config", "intent.yaml", "--out", "out.csv", *server.options]
            out, err = team.submit(write_csv(ROWS), *options).communicate(timeout=90)
            assert out, err
            found = json.loads(out)["evaluators"]["intent"]
            assert list(found["shares"].items()) == [("refund", 0.75), ("other", 0.25), ("1", 0)]
            assert found["pass_rate"] == rate
    assert [row["intent"] for row in read_csv("out.csv")] == ["refund"] * 3 + ["other"]
    assert len(server.bodies) == len(ROWS)
