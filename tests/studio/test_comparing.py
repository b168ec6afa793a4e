"""Comparing evaluations in the studio, and reading its exports on the command line."""

from pathlib import Path

import pytest

import evalign
from evalign.evaluators import registry
from evalign.studio.services.labels import LabelForm, set_label
from tests.stats.test_labels import Intent
from tests.support.spreadsheets import resaved
from tests.support.studio import POLITE, rude_every_fourth

ROWS = [row | {"title": "Ticket", "draft": "Rude answer."} for row in rude_every_fourth(12)]
RELEVANT = POLITE | {"name": "relevant", "prompt": "{{question}} {{answer}}"}


def evaluation(api, name, *specs):
    table = api.table(ROWS, name)
    for spec in specs:
        table.add(spec)
    table.run()
    return table


def test_evaluators_of_one_name_that_read_different_columns(api, scored):
    base = evaluation(api, "old", POLITE, RELEVANT)
    other = evaluation(
        api,
        "new",
        POLITE | {"map": {"answer": "draft"}},
        RELEVANT | {"map": {"question": "title"}},
        POLITE | {"name": "extra"},
    )
    report = other("GET", "/comparison", base=base.id)
    assert [entry["column"] for entry in report["comparisons"]] == ["polite"]
    page = api.client.get(f"{other.page}/compare", params={"base": base.id}).text
    for note in (
        "'polite' reads its answer from 'answer' in old, but from 'draft' in new.",
        "'relevant' is left out: it reads its question from 'question' in old, but from 'title'",
        "'extra' is left out: only new has it.",
    ):
        assert note in " ".join(report["notes"])
        assert note.replace("'", "&#39;") in page


def download(table, name):
    answer = table.client.get(f"{table.prefix}/export", params={"format": Path(name).suffix[1:]})
    assert answer.is_success, answer.text
    Path(name).write_bytes(answer.content)
    return name


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
@pytest.mark.parametrize("saved_as", [None, "csv", "xlsx"])
def test_exports_are_read_by_compare_and_agreement(cli, api, scored, saved_as):
    other = evaluation(api, "new", POLITE | {"map": {"answer": "draft"}})
    human = scored("POST", "/review")["id"]
    for _ in range(8):
        step = scored("GET", "/review")
        scored("PUT", f"/columns/{human}/review/{step['position']}", {"value": step["row"] % 2})
    workspace = api.client.app.state.workspace
    unlabelled = scored.numbers(filter=f"{human}:empty")
    for row in unlabelled:
        set_label(workspace, scored.id, human, row, "ann", LabelForm(value=int(row % 4 != 3)))
    [insight] = scored("GET", "/insights")["evaluators"]
    files = [download(scored, name) for name in ("text.csv", "book.xlsx")]
    for name in resaved(files, saved_as) if saved_as else files:
        found = cli("compare", name, download(other, "new.jsonl"), "--json").json
        assert (found["verdict"], found["difference"], found["notes"]) == ("worse", -3, [])
        check = ("agreement", name, "--judge", "polite", "--json", "--human")
        found = cli(*check, "human", "--random-sample").json
        assert found["confusion"] == insight["agreement"]["confusion"]
        assert found["corrected"]["labelled"] == 8
        assert found["corrected"]["interval"] == pytest.approx(insight["corrected"]["interval"])
        own = cli(*check, "human.by.ann").json
        assert (own["n"], own["accuracy"]) == (4, 1)


def test_insights_count_the_copies_of_a_case_once(api):
    rows = [
        {"question": f"Is it {n}?", "answer": "Yes" if n else "No", "reference": "Yes"}
        for n in range(5)
    ] * 10
    table = api.table(rows)
    column = table.add({"use": "exact_match"})
    table.run()
    (found,) = table("GET", "/insights")["evaluators"]
    scored = evalign.score_sync(rows, "exact_match").evaluators["exact_match"]
    assert found["summary"]["groups"] == 5
    assert found["summary"]["pass_interval"] == pytest.approx(scored.pass_interval)
    assert found["summary"]["pass_interval"][0] < 0.4
    assert "The 50 rows hold 5 cases" in api.client.get(f"{table.page}/insights").text
    (passing,) = table("GET", "/insights", filter=f"{column}:pass")["evaluators"]
    assert passing["summary"]["pass_interval"] == pytest.approx(evalign.stats.wilson(4, 4))

    table.edit("question", 0, "Is it new?")
    assert "The 50 rows hold 6 cases" in table("GET", "/insights")["note"]


def test_insights_give_the_shares_of_labels(api, monkeypatch):
    monkeypatch.setitem(registry._registered, "intent", Intent)
    table = api.table([{"output": label} for label in ("refund", "other", "other", "other")])
    table.add({"use": "intent"})
    table.run()
    (found,) = table("GET", "/insights")["evaluators"]
    assert found["summary"]["shares"] == {"refund": 0.25, "exchange": 0, "other": 0.75}
    assert (found["summary"]["mean"], found["counts"]["pass"]) == (None, 1)
    assert "<span>other</span><b>75%</b>" in api.client.get(f"{table.page}/insights").text
