from pathlib import Path

import pytest

from evalign import InputError, Judge
from evalign.columns.config import dump_config, dump_spec, load_config, parse_config, parse_spec
from evalign.evaluators.judges.starters import starter_judges
from evalign.evaluators.scales import Threshold

CONFIG = """\
columns:
  - name: draft
    prompt: "Answer briefly: {{question}}"
    settings: {temperature: 0.7}
  - name: answer
    url: https://app.example/ask?lang={{lang}}
    headers: {Authorization: "Bearer ${APP_KEY}"}
    body: {q: "{{question}}", k: 3}
    path: data.text
evaluators:
  - coherence
  - use: toxicity
    map: {output: answer}
    pass: "< 2.5"
  - use: banned_topics
    name: no politics
    params: {topics: [politics, medical advice]}
  - name: polite
    category: quality
    description: Courtesy to the customer
    prompt: "Is this reply polite? {{output}}"
    type: score
    max_score: 10
    pass: "> 6"
    model: anthropic/NAME
    settings: {temperature: 0, top_p: 1, max_tokens: 800}
  - {name: rude, prompt: "Rude? {{output}}", type: boolean, pass: false}
"""


def test_a_config_reads_back_from_its_export():
    Path("config.yaml").write_text(CONFIG)
    specs = load_config(Path("config.yaml"))
    kinds = "PromptColumn ApiColumn Coherence Toxicity BannedTopics Judge Judge"
    assert [type(spec).__name__ for spec in specs] == kinds.split()
    assert parse_config(dump_config(specs), "export").specs == specs
    assert [parse_spec(dump_spec(spec)) for spec in specs] == specs
    assert specs[5].settings.temperature == 0
    assert specs[1].required_variables == ("lang", "question")


@pytest.mark.parametrize(
    ("written", "passing", "failing"),
    [
        ("> 3", 3.01, 3),
        (">=3", 3, 2.99),
        ("< 2,5", 2.4, 2.5),
        (" ≤ 2 ", 2, 2.1),
        (True, 1, 0),
        ("False", 0, 1),
    ],
)
def test_a_threshold_means_exactly_what_is_written(written, passing, failing):
    threshold = Threshold.parse(written)
    assert threshold.passes(passing)
    assert not threshold.passes(failing)
    assert Threshold.parse(str(threshold)) == threshold


@pytest.mark.parametrize(
    ("fields", "threshold", "worst"),
    [
        ({}, "> 2.5", 1),
        ({"max_score": 10}, "> 5", 1),
        ({"max_score": 10, "passes": "<= 3"}, "<= 3", 10),
        ({"type": "boolean"}, "true", 0),
        ({"type": "boolean", "passes": False}, "false", 1),
    ],
)
def test_a_custom_threshold_sets_the_direction(fields, threshold, worst):
    judge = Judge(name="mine", prompt="{{output}}", **fields)
    assert (str(judge.threshold), judge.scale.worst) == (threshold, worst)


def test_a_system_evaluator_keeps_its_direction():
    spec = parse_spec({"use": "Toxicity", "pass": "> 3"})
    assert not spec.scale.higher_is_better
    assert spec.threshold.passes(4)


def test_a_bad_judge_in_python_is_an_input_error():
    with pytest.raises(InputError, match="Judge: max_score: must be"):
        Judge(name="mine", prompt="{{output}}", max_score=1)


def test_topics_may_be_text_with_commas():
    spec = parse_spec({"use": "bias", "params": {"topics": "age,  medical advice ,"}})
    assert spec.params == {"topics": ["age", "medical advice"]}


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("coherance", "Did you mean 'coherence'"),
        ("banned_topics", "needs the parameter 'topics'"),
        ("{use: bias, params: {topic: age}}", "Did you mean 'topics'"),
        ("{use: coherence, prompt: 'Rate {{output}}'}", "cannot be changed"),
        ("{use: coherence, description: mine}", "field of a custom judge"),
        ("{use: coherence, pas: '> 3'}", "Did you mean 'pass'"),
        ("{use: coherence, settings: {temprature: 0}}", "Did you mean 'temperature'"),
        ("{use: coherence, pass: 3}", "no threshold"),
        ("use: coherence\n    pass: >3", "in quotes"),
        ("{use: coherence, pass: '> 5'}", "can pass"),
        ("{use: faithfulness, pass: '> 2.5'}", "does not fit the scale 0-1"),
        ("{use: bias, pass: '> 0.5'}", "true or false"),
        ("{use: noise_sensitivity, params: {mode: both}}", "relevant or irrelevant"),
        ("{use: regex, params: {pattern: '('}}", "no regular expression"),
        ("{use: regex, params: {pattern: [0-9]}}", "single quotes"),
        ("{use: json_schema, params: {schema: schema.json}}", "not a file's name"),
        ("{use: exact_match, model: openai/x}", "uses no model"),
        ("{name: mine, prompt: 'Rate {output}'}", "double braces"),
        ("{name: mine, prompt: '{{output}}', pass: true}", "type: boolean"),
        ("{name: mine, prompt: '{{output}}', pass: '> 6'}", "does not fit the scale 1-5"),
        ("{name: mine, promt: '{{output}}'}", "Did you mean 'prompt'"),
        ("{name: mine, url: 'http://app.example'}", "under `columns:`"),
    ],
)
def test_a_bad_entry_is_refused_with_its_line(entry, words):
    with pytest.raises(InputError, match=r"config.yaml, line [34]") as refused:
        parse_config(f"evaluators:\n  - fluency\n  - {entry}\n", "config.yaml")
    assert words in str(refused.value)


@pytest.mark.parametrize("text", ["", "evaluators:", "evaluators: []", "- coherence"])
def test_a_config_without_entries_is_refused(text):
    with pytest.raises(InputError, match=r"config\.yaml"):
        parse_config(text, "config.yaml")


@pytest.mark.parametrize(
    ("prompt", "fields", "flagged"),
    [
        ("Rate it from 1 to 10.", {}, True),
        ("Give a score between 0 and 1.", {}, True),
        ("On a scale of 1 (bad) to 7 (good), how clear is it?", {}, True),
        ("Score it out of 100.", {}, True),
        ("Use a 7-point scale.", {}, True),
        ("Rate it 1-5.", {"max_score": 10}, True),
        ("Rate it 1-5.", {"type": "boolean"}, True),
        ("Answer yes or no.", {}, True),
        ("Return 1 if correct and 0 otherwise:", {}, True),
        ("Answer PASS or FAIL:", {}, True),
        ("Reply 'correct' if it matches, and 'incorrect' otherwise.", {}, True),
        ("Output 0 or 1.", {}, True),
        ("Give 10 if it is perfect.", {}, True),
        ("How clear is it?\n0 = unclear\n1 = clear", {}, True),
        ("Give a letter grade.", {}, True),
        ("请按0到10分打分:", {}, True),
        ("10点満点で評価してください。", {}, True),
        ("Bewerte von 0 bis 10.", {}, True),
        ("Оцени от 1 до 10.", {}, True),
        ("请按1到5分打分:", {}, False),
        ("Give 5 if it is right and 1 otherwise.", {}, False),
        ("Return 1 if correct and 0 otherwise:", {"type": "boolean"}, False),
        ("Answer PASS or FAIL:", {"type": "boolean"}, False),
        ("Does it tell them to call 112 if they are hurt?", {}, False),
        ("Is the answer correct or incorrect? Rate it from 1 to 5.", {}, False),
        ("Rate it from 1 to 5.", {}, False),
        ("Rate it 1–10. Score 1-3 if it is rude.", {"max_score": 10}, False),
        ("Score it and explain in 1-2 sentences.", {}, False),
        ("Is it fit for children aged 1 to 12?", {}, False),
        ("Answer yes or no.", {"type": "boolean"}, False),
    ],
)
def test_a_prompt_that_names_another_scale_is_flagged(prompt, fields, flagged):
    assert bool(Judge(name="j", prompt=prompt + " {{output}}", **fields).warnings) is flagged


@pytest.mark.parametrize("empty", ["", '""', '" "', "[]"])
@pytest.mark.parametrize(
    ("use", "param"),
    [
        ("contains", "text"),
        ("contains", "ignore_case"),
        ("exact_match", "text"),
        ("regex", "pattern"),
        ("json_schema", "schema"),
        ("similarity", "text"),
    ],
)
def test_an_empty_parameter_is_refused(use, param, empty):
    with pytest.raises(InputError, match=f"line 2.*'{param}': it is empty"):
        parse_config(f"evaluators:\n- use: {use}\n  params:\n    {param}: {empty}", "c.yaml")


def test_an_empty_text_in_a_list_is_refused():
    with pytest.raises(InputError, match="one item of the list is empty"):
        parse_spec({"use": "contains", "params": {"text": ["refund", ""]}})


def test_starters_cover_both_categories_and_raise_no_flag():
    judges = starter_judges()
    assert {judge.category for judge in judges} == {"quality", "safety"}
    assert not any(judge.warnings for judge in judges)


@pytest.mark.parametrize(
    "text",
    [
        "evaluators:\n  coherence: {pass: '> 3'}\n  kind: {prompt: '{{output}}'}",
        "evaluators:\n- {name: coherence, pass: '> 3', settings: , map: }\n"
        "- {name: kind, prompt: '{{output}}'}",
    ],
)
def test_other_ways_to_write_a_config(text):
    expected = [{"use": "coherence", "pass": "> 3"}, Judge(name="kind", prompt="{{output}}")]
    assert parse_config(text, "c.yaml").specs == list(map(parse_spec, expected))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- coherence", "under a first line `evaluators:`"),
        ("columns: [{name: a, api: {url: 'http://a'}}]", "either `prompt` or `url`"),
        ("columns: [{name: a, url: 'http://a', json: 1}]", "an API column are: name, map, type, m"),
        ("models: {a: {model: openai/a, api_key_env: K}}", "where your keys go"),
    ],
)
def test_a_guessed_form_is_answered_with_the_right_one(text, message):
    with pytest.raises(InputError, match=message):
        parse_config(text, "c.yaml")


@pytest.mark.parametrize("spec", [{"use": "\ud800"}, {"use": "fluency", "pass": "\ud800"}])
def test_half_a_character_is_refused_like_any_other_mistake(spec):
    with pytest.raises(InputError, match=r"\\ud800"):
        parse_spec(spec)
