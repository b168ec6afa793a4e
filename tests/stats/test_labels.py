"""Columns of labels in summaries, `compare` and `agreement`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evalign
from evalign import stats
from evalign.analysis.grading import grading_cells
from evalign.analysis.scores import summarize_scores
from evalign.evaluators import registry
from evalign.evaluators.base import NamedEvaluator
from evalign.evaluators.scales import Scale
from evalign.evaluators.score import GRADING_SUFFIXES, scored

INTENT = Scale("label", labels=("refund", "exchange", "other"), passing=("refund", "exchange"))
COUNTS = {
    "refund": {"refund": 20, "exchange": 3, "other": 2},
    "exchange": {"refund": 4, "exchange": 10, "other": 1},
    "other": {"refund": 0, "exchange": 5, "other": 5},
}
HUMAN = [label for label, row in COUNTS.items() for _ in range(sum(row.values()))]
JUDGE = [said for row in COUNTS.values() for said, count in row.items() for _ in range(count)]


def export(labels, scale=INTENT):
    """Return the columns that an export has for an evaluator of labels named `intent`."""
    cells = grading_cells(scale, scale.default_threshold)
    details = {f"intent{end}": cell for end, cell in zip(GRADING_SUFFIXES, cells, strict=True)}
    passed = [label in scale.passing if scale.passing else None for label in labels]
    columns = {"intent": labels, "intent.passed": passed, "intent.status": "scored", **details}
    return pd.DataFrame({"id": range(len(labels)), **columns})


def test_labels_have_shares_and_no_mean():
    labels = ["refund"] * 6 + ["other"] * 4
    found = summarize_scores([*labels, None], INTENT, INTENT.default_threshold)
    assert found.shares == {"refund": 0.6, "exchange": 0, "other": 0.4}
    assert found.share_intervals["other"] == pytest.approx(stats.wilson(4, 10))
    assert (found.mean, found.interval, found.pass_rate, found.total) == (None, None, 0.6, 11)

    plain = Scale("label", labels=INTENT.labels)
    copied = summarize_scores(labels * 10, plain, plain.default_threshold, [*range(10)] * 10)
    assert copied.pass_rate is None
    assert np.ptp(copied.share_intervals["other"]) >= np.ptp(found.share_intervals["other"])


def test_compare_uses_passes_even_if_the_labels_look_like_numbers():
    scale = Scale("label", labels=("1", "2", "3"), passing=("2",))
    found = evalign.compare(export(["2"] * 10, scale), export(["3"] * 8 + ["2"] * 2, scale))
    assert (found.verdict, found.difference, found.comparison.kind) == ("worse", -0.8, "passes")


@pytest.mark.parametrize(
    ("base", "other", "message"),
    [
        (Scale("label", labels=("a", "b")), None, "until some of them pass"),
        (
            Scale("label", labels=("a", "b"), passing=("a",)),
            Scale("label", labels=("a", "b"), passing=("b",)),
            "the same labels passing",
        ),
        (
            Scale("label", labels=("a", "b"), passing=("a",)),
            Scale("label", labels=("a", "b", "c"), passing=("a",)),
            "same choice of labels",
        ),
    ],
)
def test_labels_that_cannot_be_compared(base, other, message):
    with pytest.raises(evalign.InputError, match=message):
        evalign.compare(export(["a", "b"], base), export(["b", "b"], other or base))


def test_agreement_on_two_columns_of_words(cli):
    table = {"judge": [*JUDGE, "other"], "human": [*map(str.title, HUMAN), ""]}
    pd.DataFrame(table).to_csv("a.csv", index=False)
    command = ("agreement", "a.csv", "--judge=judge", "--human=human")
    found = cli(*command, "--json").json
    by_chance = (25 * 24 + 15 * 18 + 10 * 8) / 50**2
    assert (found["n"], found["unlabelled"], found["accuracy"]) == (50, 1, 0.7)
    assert found["kappa"] == pytest.approx((0.7 - by_chance) / (1 - by_chance))
    assert found["label_counts"] == COUNTS
    assert found["recall"] == pytest.approx({"refund": 0.8, "exchange": 2 / 3, "other": 0.5})
    assert found["recall_intervals"]["other"] == pytest.approx(stats.wilson(5, 10))
    assert found["spearman"] is None
    assert found["disagreements"][0] == {
        "row": 21,
        "key": None,
        "judge": "exchange",
        "human": "refund",
    }
    for shown in (cli(*command, "--html=a.html").out, Path("a.html").read_text()):
        assert all(words in shown for words in ("Confusion table", "Recall", "23.7% to 76.3%"))

    result = evalign.agreement("a.csv", judge="judge", human="human")
    assert result.confusion.loc["other", "exchange"] == 5
    assert result.recall.set_index("label").recall["refund"] == 0.8


def test_reviewers_of_labels_vote_and_are_compared():
    table = export(JUDGE).assign(ann=HUMAN, bo=JUDGE, cy=HUMAN, half=["a", "b"] * 25)
    people = ["bo", "ann", "cy"]
    found = evalign.agreement(table, judge="intent", human=people, by="half", random_sample=True)
    assert (found.accuracy, found.corrected.estimate) == (0.7, pytest.approx(0.8))
    assert [pair.exact for pair in found.reviewers.pairs] == [0.7, 0.7, 1]
    assert "Same label" in found._repr_html_()

    # With two labels, nominal alpha is the same as that by squared distance.
    words = pd.DataFrame({"j": list("xxyyxy"), "a": list("xxyyxx"), "b": list("xyyyxx")})
    numbers = stats.reviewer_agreement({name: words[name] == "x" for name in "ab"})
    alpha = evalign.agreement(words, judge="j", human=["a", "b"]).reviewers.alpha
    assert alpha == pytest.approx(numbers.alpha)


def test_thumbs_are_held_against_the_passes_of_labels():
    table = export(JUDGE).assign(good=["no" if label == "other" else "yes" for label in HUMAN])
    found = evalign.agreement(table, judge="intent", human="good").agreement
    assert (found.confusion.true_negatives, found.confusion.false_negatives) == (5, 3)


@pytest.mark.parametrize(
    ("judge", "human", "message"),
    [
        (["4", "5", "fiv"], ["4", "5", "5"], "row 3"),
        (["yes", "no", "yse"], ["true", "false", "true"], "row 3"),
        (["yes", "no", "no"], ["refund", "other", "other"], "no label in common"),
        ([f"text {n}" for n in range(300)], ["text 1"] * 300, "different texts"),
    ],
)
def test_other_text_is_not_taken_for_labels(judge, human, message):
    with pytest.raises(evalign.InputError, match=message):
        evalign.agreement({"judge": judge, "human": human}, judge="judge", human="human")


def test_the_interval_of_kappa_covers_its_true_value():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(200):
        human = rng.choice(list("abcd"), 60, p=[0.4, 0.3, 0.2, 0.1])
        judge = np.where(rng.random(60) < 0.6, human, rng.permutation(human))
        low, high = stats.label_agreement(judge.tolist(), human.tolist()).kappa_interval
        covered += low <= 0.6 <= high
    assert covered >= 184


class Intent(NamedEvaluator):
    use: str = "intent"
    category = "check"
    description = "Takes the output as the label."
    scale = INTENT
    model_kind = None

    async def evaluate(self, context):
        return scored(context.inputs["output"], "As written.")


@pytest.fixture
def intent(monkeypatch):
    monkeypatch.setitem(registry._registered, "intent", Intent)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl"])
def test_labels_go_from_score_through_an_export_to_compare_and_agreement(cli, intent, suffix):
    for name, labels in (("a", JUDGE), ("b", ["other"] * 50)):
        table = {"id": range(50), "output": labels, "human": HUMAN, "half": ["x", "y"] * 25}
        pd.DataFrame(table).to_csv(f"{name}-in.csv", index=False)
        printed = cli(
            "score", f"{name}-in.csv", "-e", "intent", "--by=half", f"--out={name}{suffix}"
        )
    assert "Labels of intent" in printed.out
    assert "100% (92.9% to 100%)" in printed.out
    found = cli("score", "a-in.csv", "-e", "intent", "--json").json["evaluators"]["intent"]
    assert found["shares"] == {"refund": 0.48, "exchange": 0.36, "other": 0.16}
    assert (found["mean"], found["pass_rate"]) == (None, 0.84)

    compared = cli("compare", f"a{suffix}", f"b{suffix}", "--json").json
    assert (compared["verdict"], compared["difference"]) == ("worse", -0.84)
    checked = cli("agreement", f"a{suffix}", "--judge=intent", "--human=human", "--json").json
    assert checked["label_counts"] == COUNTS
