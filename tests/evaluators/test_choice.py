"""Judges that choose a label: their config, their replies, and the results."""

import json
from pathlib import Path

import pytest

import evalign
from evalign.columns.config import dump_config, parse_config
from evalign.core.errors import InputError, MeasurementError
from evalign.providers.replies import label_key, read_label
from tests.support.model_server import prompt_of, schema_of
from tests.support.rows import write_csv

INTENT = {
    "name": "intent",
    "type": "choice",
    "prompt": "What does the customer want? {{input}}",
    "choices": ["refund", "exchange", "other"],
}
ROWS = [{"input": f"Please {word} order {n}."} for n, word in enumerate(["refund"] * 3 + ["ship"])]


def by_word(body):
    return {
        "reason": "It says so.",
        "label": "Refund" if "e refund" in prompt_of(body) else "other",
    }


def judge_from(fields):
    text = f"evaluators:\n- name: j\n  type: choice\n  prompt: '{{{{input}}}}'\n  {fields}\n"
    return parse_config(text, "judges.yaml").specs[0]


def score(server, judge, rows=ROWS):
    return evalign.score_sync(rows, [judge], model="openai/scripted", base_url=server.url)


@pytest.mark.parametrize(
    ("fields", "labels", "passing"),
    [
        ("choices: [yes, no, 1, null]\n  pass: [yes, null]", "yes no 1 null", "yes null"),
        ("choices: [1.1, 1.10, True, ~, 007]\n  pass: 1.10", "1.1 1.10 True ~ 007", "1.10"),
        ("choices: {3: Good, null: , False: Bad}\n  pass: false", "3 null False", "False"),
        ("choices: [a: First, b]\n  pass:", "a b", ""),
        ("choices: [yes, no]\n  pass: YES", "yes no", "yes"),
        ("<<: {choices: [-1, 1, +1.0]}\n  pass: []", "-1 1 +1.0", ""),
    ],
)
def test_labels_stay_as_they_were_typed(fields, labels, passing):
    judge = judge_from(fields)
    assert (judge.scale.labels, judge.scale.passing) == (
        tuple(labels.split()),
        tuple(passing.split()),
    )
    (again,) = parse_config(dump_config([judge]), "again.yaml").specs
    assert (again.identity, again.scale) == (judge.identity, judge.scale)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ("description: None", "list its labels"),
        ("choices: a, b", "2 to 200 labels"),
        ("choices: [a, '']", "1 to 200 printable"),
        ("choices: [a, [b]]", "as text, not list"),
        ("choices: [Not sure, not_sure]\n  pass: a", "are the same label"),
        ("choices: [refund, b]\n  pass: [refnud]", "no label 'refnud'. Did you mean 'refund'"),
        ("choices: [a, b]\n  pass: '> 2'", "List those that pass, from: a, b"),
        ("choices: [a, b]\n  max_score: 3", "Leave out `max_score`"),
    ],
)
def test_a_faulty_judge_is_refused_with_its_line(fields, message):
    with pytest.raises(InputError, match=rf"(?s)judges.yaml, line \d.*{message}"):
        judge_from(fields)


def test_choices_need_their_type():
    with pytest.raises(InputError, match="needs `type: choice`"):
        evalign.Judge(name="j", prompt="{{input}}", choices=["a", "b"], passes="a")


LABELS = {label_key(label): label for label in ("Not sure", "refund", "1", "A", "null", "yes")}


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        ('{"reason": "No refund.", "label": " NOT  SURE "}', "Not sure"),
        ('```json\n{"Label": "not_sure"}\n```', "Not sure"),
        ('<think>{"label": "A"}</think>{"label": 1}', "1"),
        ("Refund\n", "refund"),
    ],
)
def test_a_label_is_read_in_any_case_or_spacing(reply, label):
    assert read_label(reply, LABELS)[0] == label


@pytest.mark.parametrize(
    "reply",
    [
        *(
            f'{{"reason": "refund", "label": {value}}}'
            for value in ('"refunds"', '"no refund"', "-1", '"A-"', "null", "true", '["A", "1"]')
        ),
        '{"label": "A"}\n{"label": "refund"}',
        "It is not a refund.",
        "",
    ],
)
def test_no_label_is_guessed(reply):
    with pytest.raises(MeasurementError):
        read_label(reply, LABELS)


def test_labels_have_shares_and_no_mean(server):
    server.script = by_word
    judge = evalign.Judge(**INTENT | {"choices": {"refund": "Money back", "other": None}})
    found = score(server, judge, [*ROWS, {"input": ""}]).to_dict()["evaluators"]["intent"]
    assert found["shares"] == {"refund": 0.75, "other": 0.25}
    assert (found["mean"], found["pass_rate"], found["not_applicable"]) == (None, None, 1)
    assert schema_of(server.bodies[0])["properties"]["label"]["enum"] == ["refund", "other"]
    assert '- "refund": Money back\n- "other"\n' in prompt_of(server.bodies[0])


def test_an_empty_output_has_no_label(server):
    result = score(server, INTENT | {"prompt": "{{output}}"}, [{"id": 1, "output": " "}])
    assert (result.evaluators["intent"].not_applicable, server.bodies) == (1, [])


def test_other_passing_labels_ask_nothing_again(server):
    server.script = by_word
    for passing, rate in ((["refund"], 0.75), (["other"], 0.25), (None, None)):
        assert score(server, INTENT | {"pass": passing}).evaluators["intent"].pass_rate == rate
    assert len(server.bodies) == len(ROWS)


def write_config(**more):
    Path("intent.yaml").write_text(json.dumps({"evaluators": [INTENT | more]}))
    return ["--config", "intent.yaml"]


def test_a_least_pass_rate_needs_labels_that_pass(server, cli):
    server.script = by_word
    command = ["score", write_csv(ROWS), "--min-pass-rate", 0.8, *server.options]
    refused = cli(*command, *write_config())
    assert (refused.code, server.bodies) == (2, [])
    assert "intent has no `pass`" in refused.err
    assert cli(*command, *write_config(passes=["refund"])).code == 1


@pytest.mark.parametrize("out", ["out.csv", "out.xlsx"])
def test_an_export_is_held_against_peoples_labels_in_any_spacing(server, cli, out):
    server.script = lambda body: {"label": "Not sure" if "ship" in prompt_of(body) else "1.50"}
    people = ["1.50", "1.50", "NOT  SURE", "not_sure"]
    data = write_csv([row | {"people": own} for row, own in zip(ROWS, people, strict=True)])
    cli("score", data, *write_config(choices=["1.50", "Not sure"]), "--out", out, *server.options)
    found = cli("agreement", out, "--judge", "intent", "--human", "people", "--json").json
    assert found["recall"] == {"1.50": 1, "Not sure": 0.5}
    assert found["label_counts"]["Not sure"] == {"1.50": 1, "Not sure": 1}


@pytest.mark.parametrize(
    ("condition", "passed"),
    [
        ({"value": "Refund"}, True),
        ({"value": ["exchange", "other"]}, False),
        ({"kwargs": {"pass": ["refund"]}}, True),
        ({}, None),
    ],
)
def test_a_condition_names_the_labels_that_match(server, cli, condition, passed):
    server.script = by_word
    node = {"name": ".*", "conditions": [{"func": "intent", **condition}]}
    Path("case.yaml").write_text(json.dumps({"inputs": ["Please refund."], "test_nodes": [node]}))
    Path("echo.py").write_text("def agent(text):\n    return text\n")
    ended = cli("test", "case.yaml", "--agent", "a=echo.py:agent", *write_config(), *server.options)
    assert ended.code == {True: 0, False: 1, None: 2}[passed], ended
    assert passed is not None or "has no labels that pass" in ended.err + ended.out
