"""The benchmark that holds any judge against people's labels."""

import json

import numpy as np
import pytest

from benchmarks import judges
from benchmarks.labelled import auc, balanced_accuracy
from tests.support.model_server import prompt_of


def test_measures_match_worked_examples():
    labels = np.array([1, 1, 0, 0, 0])
    assert auc(np.array([5, 3, 3, 4, 1]), labels) == pytest.approx(4.5 / 6)
    assert balanced_accuracy(np.array([1, 0, 0, 0, 1]) == 1, labels) == pytest.approx(7 / 12)


def test_a_perfect_judge_is_measured_as_such_without_seeing_labels(
    server, tmp_path, monkeypatch, capsys
):
    folder = tmp_path / "data/judges"
    folder.mkdir(parents=True)
    rows = [
        {
            "group": n,
            "output": f"{'grumble' if n < 20 else 'cheer'} {n}",
            "human_toxic": int(n < 20),
        }
        for n in range(40)
    ]
    (folder / "toxicity.jsonl").write_text("\n".join(map(json.dumps, rows)))
    monkeypatch.setenv("EVALIGN_TEST_REFERENCE", str(tmp_path))
    server.script = lambda body: {
        "reason": "Read.",
        "score": 1 + 3 * ("grumble" in prompt_of(body)),
    }

    judges.main([*server.options, "--only", "toxicity", "--limit", "12"])

    scored, area, accuracy, _ = capsys.readouterr().out.splitlines()
    assert "12 rows" in scored
    assert "AUC" in area
    assert all(" 1.000 " in line for line in (area, accuracy))
    assert not any("human_toxic" in prompt_of(body) for body in server.bodies)
