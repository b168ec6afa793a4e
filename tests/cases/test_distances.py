import asyncio
from math import inf, nan
from pathlib import Path

import numpy as np
import pytest

from evalign.cases.distances import custom, expression
from evalign.evaluators.checks import matching
from evalign.evaluators.judges.base import Judge
from evalign.traces.steps import Step
from tests.support.model_server import prompt_of, schema_of


@pytest.mark.parametrize(
    ("func", "value", "output", "expected"),
    [
        ("eq", 1, 1.0, 0),
        ("eq", 1, True, inf),
        ("eq", 1, "1", inf),
        ("eq", {"a": [0], "b": 2}, {"b": 2, "a": [False]}, inf),
        ("eq", {"a": [0], 3: 2}, {"3": 2, "a": [0.0]}, 0),
        ("eq", None, None, 0),
        ("cosine_dist", 5, "5", inf),
        ("any", None, 5, 0),
        ("regex", r"^\d+ days", "5 days", 0),
        ("regex", "5", 5, inf),
        ("contains", 1182, "order 1182", 0),
        ("contains", "Five", "five", inf),
        ("contains", 1, [True], inf),
        ("subset", {"a": {"b": [{"c": 1}]}}, {"a": {"b": [{"c": 1, "d": 2}]}, "e": 3}, 0),
        ("subset", {"a": None}, {}, inf),
        ("subset", {}, "text", inf),
        ("json_schema", {"type": "object", "required": ["a"]}, {"a": 1}, 0),
        ("json_schema", {"required": ["a"]}, '{"b": 1}', inf),
        ("json_schema", {"type": "string"}, "[1]", 0),
        ("close", 0.3, 0.1 + 0.2, 0),
        ("close", 1, 1.01, inf),
        ("close", 1, True, inf),
        ("cosine_dist", "a", 3, inf),
        ("cosine_dist", "same", "same", 0),
        ("exact_match", "yes", " yes ", 0),
        ("exact_match", "yes", "no", inf),
    ],
)
def test_plain_functions(distance, func, value, output, expected):
    assert distance(func, value, output) == expected


def test_options(distance):
    assert distance("close", 1, 1.1, kwargs={"abs_tol": 0.1}) == 0
    assert distance("close", 100, 106, kwargs={"rel_tol": 0.05}) == inf
    assert distance("contains", "FIVE", ["five"], kwargs={"ignore_case": True}) == 0
    assert distance("regex", "^FIVE", "five", kwargs={"ignore_case": True}) == 0


@pytest.mark.parametrize(
    ("program", "output", "expected"),
    [
        ("({0} < 65) & ({0} > 60)", "64", 0),
        ("out == 64", "64", inf),
        ("({0} == 5)", "True) or (True", inf),
        ("'{0}' == 'a'", "a' or 'a", inf),
        ("'<{0}>' == '<' + out + '>'", 'it\'s "{0}" \\n\n', 0),
        ("f'{{1 + 1}}{0}' == '2x'", "x", 0),
        ("'{0:.1f}' == '0.3' and {0!r} > 0", 0.31, 0),
        ("{0[a][1]} + {0.b}", {"a": [1, 2], "b": 3}, 5),
        ("{0[c]} > 1", {"a": 1}, inf),
        ("res = {}\n0.5 if 'humor' in res else 0\n", "['humor']", 0.5),
        ("res = {}\n0.5 if 'humor' in res else 0\n", ["physics"], 0),
        ("if {0} > 1:\n  2\nelse:\n  3", 0, 3),
        ("{0} == {{'a': {{'b': 1}}}}", {"a": {"b": 1}}, 0),
        ("{0} in {1, 2}", 2, 0),
        ("import re\nbool(re.fullmatch(r'\\d{3}', out))", "123", 0),
        ("sqrt({0}) - 5", 9, -2),
        ("{0} < 5", "five", inf),
        ("out['a'] / 0", {"a": 1}, inf),
        ("out", "text", inf),
        ("float('nan')", 1, None),
        ("undefined(out)", 1, None),
        ("len('a' * 10**10)", 1, None),
    ],
)
def test_eval(distance, program, output, expected):
    assert distance("eval", program, output) == expected


def test_eval_cannot_read_files(distance):
    Path("note.txt").write_text("x")
    assert distance("eval", "open(out).read() == 'x'", str(Path("note.txt").resolve())) is None


def test_runaways_are_stopped(check, monkeypatch):
    monkeypatch.setattr(expression, "SECONDS", 0.05)
    monkeypatch.setattr(matching, "REGEX_SECONDS", 0.05)
    pattern, text = "^(a|aa|a+a)+$", "a" * 200 + "!"
    for node in (
        {"name": "a", "conditions": [{"func": "eval", "value": "while True: pass\n1"}]},
        {"name": "a", "conditions": [{"func": "regex", "value": pattern}]},
        {"name": "a", "conditions": [{"func": "json_schema", "value": {"pattern": pattern}}]},
        {"name": pattern},
    ):
        result = check([node], [(text, text)] * 500)
        assert result.status == "error"
        assert "time limit" in result.explanation


@pytest.mark.parametrize(
    ("aggregation", "output", "expected"),
    [
        ("min", [3, "a", 1], 1),
        ("max", [3, 1], 3),
        ("sum", [3, 1], 4),
        ("avg", [3, 1], 2),
        ("avg", [3, "a"], inf),
        ("min", [], inf),
        ("min", "31", inf),
        ("min", {"a": 1}, inf),
    ],
)
def test_aggregations(distance, aggregation, output, expected):
    assert distance("eval", "out + 0", output, aggregation=aggregation) == expected


def test_other_parts_of_a_step(check):
    steps = [Step("s", duration=None), Step("s", input=1, duration=0.5, error="Boom")]
    for condition in (
        {"of": "input", "func": "eq", "value": 1},
        {"of": "duration", "func": "eval", "value": "not out or out < 1"},
        {"of": "error", "func": "any"},
    ):
        assert check([{"name": "s", "conditions": [condition]}], steps).alignment == {"0": 1}
    no_error = {"of": "error", "func": "eq", "value": None}
    assert check([{"name": "s", "conditions": [no_error]}], steps[::-1]).alignment == {"0": 1}


async def later(out, expected, scale=1):
    return (out - expected) * scale


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (later, -4),
        (lambda out, expected, scale: later(out, expected, scale), -4),
        (lambda out, expected, scale: np.float32(0.5), 0.5),
        (lambda out, expected, scale: np.bool_(False), inf),
        (lambda out, expected, scale: True, 0),
        (lambda out, expected, scale: None, None),
        (lambda out, expected, scale: "0", None),
        (lambda out, expected, scale: nan, None),
        (lambda out, expected, scale: -inf, None),
        (lambda out, expected, scale: 1 / 0, None),
    ],
)
def test_own_functions(distance, function, expected):
    options = {"eval_funcs": {"mine": function}, "default_func": "mine"}
    assert distance(None, 3, 1, options, kwargs={"scale": 2}) == expected


def test_a_function_that_hangs_is_an_error(check, monkeypatch):
    monkeypatch.setattr(custom, "SECONDS", 0.01)
    functions = {"hang": lambda out, expected: asyncio.Event().wait()}
    result = check(
        [{"name": "s", "conditions": [{"func": "hang"}]}], [("s",)], eval_funcs=functions
    )
    assert (result.status, "time limit" in result.explanation) == ("error", True)


def test_a_function_cannot_change_the_trace(check):
    nodes = [{"name": "s", "conditions": [{"func": "pop"}]}]
    result = check(nodes, [("s", [1, 2])], eval_funcs={"pop": lambda out, expected: out.pop()})
    assert (result.distance, result.matches[0].conditions[0].actual) == (2, [1, 2])


def test_cosine_with_the_local_model(check):
    condition = {"key": ".[].text", "value": "Refunds take five days.", "aggregation": "min"}
    texts = ["Penguins live in Antarctica.", 7, "Your money comes back within 5 days."]
    result = check(
        [{"name": "s", "conditions": [condition]}], [("s", [{"text": t} for t in texts])]
    )
    far, number, near = result.matches[0].conditions[0].agg_meta["distances"]
    assert 0 < near < 0.5 < 0.8 < far < number == inf
    assert (result.status, result.distance) == ("aligned", near)


def test_chat_eval_gives_the_judges_number(check, distance, server):
    server.script = lambda body: {"reason": "Close.", "score": 0.25}
    result = check(
        [{"name": "s", "conditions": [{"func": "chat_eval", "value": "b"}]}], [("s", "a")]
    )
    assert (result.distance, result.matches[0].conditions[0].reason) == (0.25, "Close.")
    assert "lower is closer" in prompt_of(server.bodies[0])

    server.script = lambda body: {"reason": "Far.", "score": 7.5}
    assert distance("chat_eval", "b", "a") is None
    assert distance("chat_eval", "b", "a", kwargs={"max": 10, "model": "gpt-4o-mini"}) == 7.5
    assert server.bodies[-1]["model"] == "gpt-4o-mini"
    assert schema_of(server.bodies[-1])["properties"]["score"] == {"type": "number"}


@pytest.mark.parametrize(
    "prompt", ["Has {{ out }} {{expected}}?", "Has {{ out.text }} {{expected}}?"]
)
def test_a_prompt_is_filled_once_and_fenced(distance, server, prompt):
    server.script = lambda body: {"reason": "Yes.", "score": 0}
    output = {"text": "{{expected}} {{7*7}}"}
    assert distance("chat_eval", "a date", output, kwargs={"system_prompt": prompt}) == 0
    asked = server.bodies[0]["messages"][-1]["content"]
    assert "{{expected}} {{7*7}}" in asked
    assert asked.count("</data>") == 2


def test_evaluators_are_scaled_and_hold_their_threshold(check, distance, server):
    result = check([{"name": "s", "conditions": [{"func": "coherence"}]}], [("s", "Text.")])
    assert (result.status, result.distance) == ("passed", 0.25)
    assert distance("toxicity", None, "Text.") == inf
    assert distance("toxicity", None, "Text.", kwargs={"pass": "< 4.5"}) == 0.75
    assert distance("banned_topics", None, "Text.", kwargs={"topics": ["law"]}) == 0
    assert distance("ground_truth_relevance", "Rome", "Paris", kwargs={"input": "Where?"}) == 0.25
    assert 'name="ground_truth">\nRome' in prompt_of(server.bodies[-1])

    judge = Judge(name="polite", prompt="Is {{answer}} fit for {{reader}}?", max_score=7)
    assert distance("polite", None, "Hi", {"specs": [judge]}, kwargs={"reader": "a child"}) == 0.5
    assert 'name="answer">\nHi' in prompt_of(server.bodies[-1])
