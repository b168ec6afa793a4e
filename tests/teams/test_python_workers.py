"""Python evaluators on real workers and a real PostgreSQL."""

import json
from pathlib import Path

import pytest

from tests.evaluators import test_python
from tests.support.workers import Team

files = test_python.files


def test_workers_run_what_they_offer_and_agree_on_the_kind_of_value(postgres):
    Path("mixed.py").write_text("def f(output):\n    return True if int(output) % 2 else 'even'\n")
    Path("rows.csv").write_text("\n".join(["output", *map(str, range(1200))]))
    with Team(postgres.new_database()) as team:
        team.hire(2, "--funcs", Path("mixed.py").resolve())
        out, err = team.submit("rows.csv", "-e", "mixed.py:f").communicate(timeout=90)
    assert out, err
    found = json.loads(out)["evaluators"]["f"]
    assert (found["scored"], found["error_kinds"]) == (600, {"mixed_kinds": 600})
    assert found["pass_rate"] == 1 or found["shares"] == {"even": 1}


@pytest.mark.parametrize("words", ["is not offered here", "is not the same"])
def test_a_worker_without_the_same_code_stops_the_run(words, files, postgres):
    path = Path("checks.py").resolve()
    with Team(postgres.new_database()) as team:
        (worker,) = team.hire(1, *(("--funcs", path) if "same" in words else ()))
        Path("limits.py").write_text("MOST = 100\n")
        out, err = team.submit("rows.csv", "-e", f"{path}:short").communicate(timeout=90)
        assert words in out, err
        assert ("importing" in worker.log) == ("same" in words)
    assert json.loads(out)["evaluators"]["short"]["scored"] == 0
