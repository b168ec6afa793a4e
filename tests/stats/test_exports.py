"""From `score` and the studio, through files and spreadsheets, to `compare` and `agreement`."""

from pathlib import Path

import pandas as pd
import pytest

import evalign
from tests.support.spreadsheets import resaved

IDS = [f"c{number}" for number in range(12)]
GRADING = ["toxicity.scale", "toxicity.direction", "toxicity.threshold"]


@pytest.fixture
def judged(server):
    """Score twelve rows with a custom judge named like a system one, giving each row `score`."""

    def run(score, passes="> 1", max_score=5):
        server.script = lambda body: {"reason": "So it is.", "score": score}
        judge = {"name": "toxicity", "prompt": "{{output}}", "pass": passes, "max_score": max_score}
        rows = [{"id": k, "question": f"{k}\r\nwhy?", "output": f"{k} {score}"} for k in IDS]
        return evalign.score_sync(rows, [judge], model="openai/scripted", base_url=server.url)

    return run


def saved(result, name):
    result.save(name)
    return name


def older(result, name):
    """Write the columns that exports had before they recorded their grading."""
    result.frame.drop(columns=GRADING).to_csv(name, index=False)
    return name


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "json", "jsonl", "parquet"])
def test_every_format_carries_the_direction_and_scale(cli, judged, monkeypatch, suffix):
    files = [saved(judged(score), f"{score}.{suffix}") for score in (5, 2)]
    monkeypatch.setenv("EVALIGN_HOME", "elsewhere")
    found = cli("compare", *files, "--json")
    assert (found.code, found.json["verdict"], found.json["notes"]) == (1, "worse", [])
    low, high = found.json["comparisons"][0]["base_interval"]
    assert 1 < low < high == 5
    assert not Path("elsewhere").exists()


def test_frames_carry_them_through_sorting_and_filtering(judged):
    base, other = (judged(score, "< 5").frame for score in (2, 4))
    assert list(base.loc[3, GRADING]) == ["1 to 5", "lower is better", "< 5"]
    assert evalign.compare(base, other[2:].sort_values("id", ascending=False)).verdict == "worse"


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_spreadsheet_keeps_them(cli, judged, suffix):
    base = saved(judged(5), "base.csv")
    files = [saved(judged(2), name) for name in ("text.csv", "book.xlsx")]
    expected = cli("compare", base, files[0], "--json").json
    for name in resaved(files, suffix):
        found = cli("compare", base, name, "--json").json
        assert (found["verdict"], found["notes"]) == ("worse", [])
        assert found["interval"] == expected["interval"]


def test_older_exports_ask_for_what_they_do_not_show(cli, judged):
    base, other = older(judged(5), "a.csv"), older(judged(2), "b.csv")
    refused = cli("compare", base, other)
    assert refused.code == 2
    assert "--higher-is-better" in refused.err
    assert cli("compare", base, other, "--higher-is-better").code == 1
    assert cli("compare", base, base).code == 0
    mixed = cli("compare", base, saved(judged(2), "new.csv"))
    assert mixed.code == 1
    assert "a.csv does not record the scale" in mixed.out


@pytest.mark.parametrize(("passing", "verdict"), [(True, "worse"), (False, "better")])
def test_older_exports_of_a_boolean_show_their_direction(passing, verdict):
    tables = (
        [{"id": k, "j": said, "j.passed": said == passing, "j.status": "scored"} for k in IDS]
        for said in (True, False)
    )
    assert evalign.compare(*tables).verdict == verdict


@pytest.mark.parametrize(
    ("change", "column", "message"),
    [
        ({"max_score": 10}, "toxicity", "from 1 to 5 in a.csv, but from 1 to 10 in b.csv"),
        ({"max_score": 10}, "toxicity.passed", "from 1 to 5 in a.csv, but from 1 to 10"),
        ({"passes": "< 5"}, "toxicity", "higher is better in a.csv, and lower is better in b.csv"),
        ({"passes": "> 4"}, "toxicity.passed", '"> 1" in a.csv and "> 4" in b.csv'),
    ],
)
def test_a_changed_evaluator_gets_no_verdict(cli, judged, change, column, message):
    files = saved(judged(4), "a.csv"), saved(judged(4, **change), "b.csv")
    refused = cli("compare", *files, "--column", column)
    assert refused.code == 2
    assert message in refused.err


def test_a_changed_threshold_affects_only_the_passes(cli, judged):
    base, other = judged(3), judged(4, "> 4")
    found = evalign.compare(base, other)
    assert found.verdict == "better"
    assert "threshold" in found.report.notes[0]
    refused = cli(
        "compare", saved(base, "a.csv"), older(other, "b.csv"), "--column=toxicity.passed"
    )
    assert refused.code == 2
    assert "No single threshold" in refused.err


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("toxicity", 7, "row 1: 7 is outside the scale of 1 to 5"),
        ("toxicity.scale", "1 to 10", "says both"),
        ("toxicity.scale", "5 Jan", "is not a scale"),
        ("toxicity.direction", "up", "is not a direction"),
    ],
)
def test_an_edited_export_is_checked(judged, column, cell, message):
    base = judged(4).frame
    other = base.copy()
    other.loc[0, column] = cell
    with pytest.raises(evalign.InputError, match=message):
        evalign.compare(base, other)


def test_an_export_with_new_answers_is_scored_again_and_compared(cli):
    pd.DataFrame({"id": IDS, "output": IDS, "reference": IDS}).to_csv("data.csv", index=False)
    cli("score", "data.csv", "-e", "exact_match", "--out", "a.csv")
    pd.read_csv("a.csv").assign(output="wrong").to_csv("edited.csv", index=False)
    cli("score", "edited.csv", "-e", "exact_match", "--out", "b.csv")
    found = cli("compare", "a.csv", "b.csv", "--json")
    assert (found.code, found.json["difference"]) == (1, -1)


def with_evaluators(name, **evaluators):
    table = pd.DataFrame({"id": IDS, "human": [True, False] * 6})
    for column, passed in evaluators.items():
        table[[column, f"{column}.passed", f"{column}.status"]] = passed, passed, "scored"
    table.to_csv(name, index=False)
    return name


def test_a_numbered_evaluator_is_never_taken_for_the_first(cli):
    files = with_evaluators("a.csv", ok=True), with_evaluators("b.csv", ok=True, ok_2=False)
    for options in ((), ("--column", "ok"), ("--column", "ok.passed")):
        refused = cli("compare", *files, *options)
        assert refused.code == 2
        assert "=ok_2" in refused.err
    found = cli("compare", *files, "--column", "ok=ok_2", "--json")
    assert (found.code, found.json["difference"]) == (1, -1)
    assert cli("compare", *files, "--column", "ok=ok").code == 0
    assert "'ok_2'" in cli("agreement", files[1], "--judge", "ok", "--human", "human").out


def test_an_evaluator_that_one_file_lacks_is_named(cli):
    both, one = with_evaluators("a.csv", ok=True, safe=True), with_evaluators("b.csv", ok=True)
    refused = cli("compare", both, one)
    assert refused.code == 2
    assert "a.csv has scores in 'safe', but b.csv does not" in refused.err
    assert cli("compare", both, one, "--column", "ok").code == 0
    added = cli("compare", one, both)
    assert added.code == 0
    assert "'safe' of a.csv is left out" in added.out


def test_a_column_with_a_direction_is_compared_beside_the_evaluators(cli):
    files = with_evaluators("a.csv", ok=True), with_evaluators("b.csv", ok=False)
    for name, seconds in zip(files, (9, 2), strict=True):
        pd.read_csv(name).assign(seconds=seconds).to_csv(name, index=False)
    found = cli("compare", *files, "--lower-column", "seconds", "--json").json["comparisons"]
    assert [(e["column"], e["verdict"]) for e in found] == [("ok", "worse"), ("seconds", "better")]
