import unicodedata

import pytest

from evalign import InputError
from evalign.core.errors import MeasurementError
from evalign.evaluators.checks import matching
from evalign.evaluators.checks.matching import check_schema, schema_problem

PERSON = {
    "type": "object",
    "properties": {"age": {"$ref": "#/$defs/age"}},
    "required": ["age"],
    "$defs": {"age": {"type": "integer"}},
}


@pytest.mark.parametrize(
    ("name", "output", "expected", "params", "value"),
    [
        ("exact_match", " a\r\nb\n", "a\nb", {}, 1),
        ("exact_match", unicodedata.normalize("NFD", "café"), "café", {}, 1),
        ("exact_match", "10\u00a0km", "10 km", {}, 1),
        ("exact_match", "Paris", "paris", {}, 0),
        ("exact_match", "Paris", "paris", {"ignore_case": "true"}, 1),
        ("exact_match", "1.10", "1.1", {}, 0),
        ("exact_match", "007", 7, {}, 0),
        ("exact_match", "4", 4.0, {}, 1),
        ("exact_match", 0, 0, {}, 1),
        ("exact_match", True, 1, {}, 0),
        ("exact_match", '{"b": 2, "a": 1}', {"a": 1, "b": 2}, {}, 1),
        ("exact_match", "0", "other", {"text": 0}, 1),
        ("contains", "It is 42.", 42, {}, 1),
        ("contains", "red and blue", None, {"text": ["red", "blue"]}, 1),
        ("contains", "red and blue", None, {"text": ["red", "green"]}, 0),
        ("contains", {"said": 'a "quoted"\nword'}, '"quoted"\nword', {}, 1),
        ("regex", "Order #123", None, {"pattern": r"#\d{3}$"}, 1),
        ("regex", 1234, r"^\d{3}$", {}, 0),
        ("json_schema", '{"age": 3}', None, {"schema": PERSON}, 1),
        ("json_schema", {"age": "3"}, PERSON, {}, 0),
        ("json_schema", "Sure: {}", None, {"schema": {}}, 0),
        ("json_schema", "NaN", None, {"schema": "{}"}, 0),
    ],
)
async def test_checks(name, output, expected, params, value, compute, server):
    outcome = await compute(
        {"use": name, "params": params}, {"output": output, "expected": expected}
    )
    assert (outcome.status, outcome.value, server.bodies) == ("scored", value, [])


async def test_a_broken_expectation_spoils_only_its_own_row(compute):
    outcome = await compute("regex", {"output": "a", "expected": "("})
    assert (outcome.status, outcome.error) == ("error", "bad_input")


@pytest.mark.parametrize("blank", [[], " ", [""]])
async def test_nothing_to_look_for_is_not_a_pass(blank, compute):
    outcome = await compute("contains", {"output": "[] a", "expected": blank})
    assert outcome.status == "not_applicable"


def test_a_runaway_pattern_is_an_error_not_a_verdict(monkeypatch):
    monkeypatch.setattr(matching, "REGEX_SECONDS", 0.02)
    pattern, text = "^(a|aa)+$", "a" * 80 + "!"
    with pytest.raises(MeasurementError, match="time limit"):
        matching.search(pattern, text)
    with pytest.raises(MeasurementError, match="time limit"):
        schema_problem({"pattern": pattern}, text)


def test_a_pattern_too_large_to_compile_is_refused():
    for pattern in ("a{999999999}", "((a{100}){100,}[)]){100}"):
        with pytest.raises(InputError, match="pattern size limit"):
            matching.compile_pattern(pattern)
    assert matching.search(
        r"^(\d{4}-){3}\d{4} .{0,999999}\{999999}$", "1234-" * 3 + "1234 {999999}"
    )


def test_a_schema_never_fetches_another(server, tmp_path):
    (tmp_path / "other.json").write_text("{}")
    for address in (server.url, (tmp_path / "other.json").as_uri()):
        with pytest.raises(InputError, match="never fetched"):
            check_schema({"properties": {"a": {"$ref": address}}})
        with pytest.raises(MeasurementError, match="never fetched"):
            schema_problem({"$dynamicRef": address}, {})
    assert not server.requests


async def test_similarity_ranks_meaning_and_stays_on_its_scale(compute):
    async def similarity(output):
        row = {"output": output, "reference": "The cat sleeps on the sofa."}
        return (await compute("similarity", row)).value

    assert await similarity("The cat sleeps on the sofa.") == 1
    assert await similarity("A kitten is napping on the couch.") > 0.5
    assert 0 <= await similarity("Quarterly revenue fell by four percent.") < 0.2


SLOW = {"patternProperties": {"^(a|aa)+$": {}}}
DRAFT_7 = "http://json-schema.org/draft-07/schema#"


@pytest.mark.parametrize(
    "schema",
    [SLOW, {"additionalProperties": False, **SLOW}, {"allOf": [{"$schema": DRAFT_7, **SLOW}]}],
)
def test_patterns_of_property_names_have_the_time_limit(schema, monkeypatch):
    monkeypatch.setattr(matching, "REGEX_SECONDS", 0.02)
    with pytest.raises(MeasurementError, match="time limit"):
        schema_problem(schema, {"a" * 80 + "!": 1})
    with pytest.raises(InputError, match="unevaluatedProperties"):
        check_schema({"unevaluatedProperties": False, **schema})


@pytest.mark.parametrize("others", [False, True, {"type": "string"}])
@pytest.mark.parametrize("value", [{"id": 1, "n_a": 2}, {"n_a": "x"}, {"z": 1}, {"z": "x"}, ["z"]])
def test_timed_properties_agree_with_the_library(others, value):
    from jsonschema import Draft202012Validator

    schema = {
        "properties": {"id": {}},
        "patternProperties": {"^n_": {"type": "integer"}},
        "additionalProperties": others,
    }
    fits = Draft202012Validator(schema).is_valid(value)
    assert (schema_problem(schema, value) is None) == fits
