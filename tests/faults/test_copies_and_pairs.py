"""A comparison does not merge different cases, pair unrelated ones, or trust old scores."""

import pandas as pd
import pytest

import evalign

ROWS = range(60)
WORDINGS = ["Where is my order?", "Can I cancel?", "When will it arrive?"] * 20


@pytest.fixture
def compare(cli):
    """Compare a version that passes every row with one that fails every row."""

    def run(base, changes=None, *options, passes=(1, 0)):
        for name, own, passed in zip("ab", ({}, changes or {}), passes, strict=True):
            table = {"id": ROWS, **base, **own, "ok": passed}
            pd.DataFrame(table).to_csv(f"{name}.csv", index=False)
        return cli("compare", "a.csv", "b.csv", "--column", "ok", "--json", *options)

    return run


@pytest.mark.parametrize(
    "column",
    [
        {"order_id": [5000 + n for n in ROWS]},
        {"amount": [n // 3 + 0.5 for n in ROWS]},
        {"task_id": [n // 3 for n in ROWS]},
        {"document": [f"doc{n // 3}" for n in ROWS]},
    ],
)
def test_a_column_that_both_versions_share_tells_cases_apart(compare, column):
    found = compare({"question": WORDINGS, **column})
    assert (found.code, found.json["n"]) == (1, 60)


@pytest.mark.parametrize(
    ("column", "passes"),
    [
        ({}, (1, 0)),
        ({"order_id": range(1, 61)}, (1, 0)),
        ({"run": [f"run{n // 3}" for n in ROWS]}, (0, 1)),
        ({"seed": [n // 3 for n in ROWS]}, (0, 1)),
        ({"answer": [f"a{n}" for n in ROWS]}, (0, 1)),
    ],
)
def test_a_verdict_that_depends_on_possible_copies_asks_for_a_group(compare, column, passes):
    table = {"question": WORDINGS, **column}
    asked = compare(table, passes=passes)
    assert asked.code == 2
    assert "--group question" in asked.err
    assert "--group id" in asked.err
    assert compare(table, {}, "--group", "question", passes=passes).json["verdict"] == "cannot_tell"
    assert compare(table, {}, "--group", "id", passes=passes).json["verdict"] != "cannot_tell"
    assert compare(table, passes=(1, 1)).code == 0


def test_one_table_tells_cases_apart_by_a_number_but_not_by_a_run():
    def labelled(**column):
        table = {"question": WORDINGS, "j": [1, 0, 1] * 20, "h": [1, 0, 0] * 20, **column}
        return evalign.agreement(pd.DataFrame(table), judge="j", human="h").agreement.n

    assert labelled(doc=range(1000, 1060)) == 60
    assert labelled(run=[n // 3 for n in ROWS], latency_ms=range(200, 260)) == 3


@pytest.mark.parametrize("name", ["task", "article", "Frage"])
def test_tables_that_share_only_ids_get_no_verdict(compare, name):
    base, other = ({name: [f"Write a few words on {t} {n}" for n in ROWS]} for t in ("tax", "art"))
    refused = compare(base, other)
    assert refused.code == 2
    assert "different cases" in refused.err
    assert compare(base, other, "--key", "id").code == 1


@pytest.mark.parametrize(
    ("name", "shared"),
    [
        ("prompt", {"expected": [f"e{n}" for n in ROWS]}),
        ("prompt", {"expected": ["yes", "no"] * 30}),
        ("story", {"topic": [f"topic {n}" for n in ROWS]}),
        ("text", {}),
        ("summary", {}),
    ],
)
def test_a_changed_template_or_output_is_compared(compare, name, shared):
    base, other = ({name: [f"Words of version {v} on ticket {n}" for n in ROWS]} for v in "ab")
    assert compare(base | shared, other).code == 1


def test_measurements_that_recur_in_other_rows_are_no_sign_of_a_shuffle(compare):
    base, other = ({"wait": [f"{n + shift}ms" for n in ROWS]} for shift in (0, 1))
    assert compare(base, other).code == 1


def test_scores_that_were_carried_over_are_kept_but_not_compared(cli):
    rows = [{"id": n, "answer": f"a{n}", "expected": f"a{n}"} for n in range(12)]
    evalign.score_sync(rows, "exact_match").save("old.csv")
    pd.read_csv("old.csv").assign(answer="wrong").to_csv("edited.csv", index=False)
    assert cli("score", "edited.csv", "-e", "contains", "--out", "new.csv").code == 0
    assert pd.read_csv("new.csv")["exact_match"].all()
    for options in ((), ("--column", "exact_match.passed")):
        refused = cli("compare", "old.csv", "new.csv", *options)
        assert refused.code == 2
        assert "carried over" in refused.err
    cli("score", "new.csv", "-e", "exact_match", "--out", "again.csv")
    assert cli("compare", "old.csv", "again.csv").code == 1


def test_evaluators_that_were_added_one_run_at_a_time_are_compared(cli):
    for name, answer in (("old", "a{}"), ("new", "a{} and more")):
        rows = [{"id": n, "answer": answer.format(n), "expected": f"a{n}"} for n in range(12)]
        evalign.score_sync(rows, "exact_match").save("first.csv")
        evalign.score_sync("first.csv", "contains").save(f"{name}.csv")
    assert cli("compare", "old.csv", "new.csv").code == 1
    assert cli("compare", "old.csv", "old.csv").code == 0
