import json
import re
from pathlib import Path

import jsonschema
import pytest

import evalign
from evalign.cases.loading import find_cases
from evalign.core.yamltext import load_yaml

CASE = """\
inputs: [Where is parcel 7?]
test_nodes:
  - name: locate
    label: find
    conditions:
      - {of: input, key: parcel, func: eq, value: 7}
  - name: weather
  - name: traffic
    parallel: true
  - name: reply
    after: [find, 1]
    conditions:
      - {key: content, value: no, max_distance: 0.5}
forbidden:
  - name: cancel
max_steps: 9
"""


def test_a_case_is_typed_with_labels_filled_in():
    case = evalign.validate_test_case(CASE)
    assert case.labels == ["find", "1", "2", "3"]
    assert case.test_nodes[3].conditions[0].value == "no"
    assert evalign.TestCase.model_validate(case.model_dump()) == case


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_as_editors_save_it(encoding, line_end):
    Path("a.yaml").write_bytes(CASE.replace("\n", line_end).encode(encoding))
    assert evalign.validate_test_case("a.yaml") == evalign.validate_test_case(CASE)


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ("{}, {}, {}", [[], [0], [1]]),
        ("{}, {}, {parallel: true}, {}", [[], [0], [0], [1, 2]]),
        ("{parallel: true}, {parallel: true}, {}", [[], [], [0, 1]]),
        ("{}, {}, {after: [0]}, {parallel: true}", [[], [0], [0], [0]]),
        ("{}, {before: [3]}, {parallel: true}, {after: [0]}", [[], [], [], [0, 1, 2]]),
        ("{}, {}, {parallel: true, after: [1]}, {parallel: true}", [[], [0], [0, 1], [0, 1]]),
        ("{}, {before: 0}, {}", [[1], [], [1]]),
    ],
)
def test_order_rules(nodes, expected):
    text = f"test_nodes: [{nodes.replace('{', '{name: a, ')}]"
    assert evalign.validate_test_case(text).predecessors() == expected


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("parallel", "paralel", 9, "unknown field 'paralel'. Did you mean 'parallel'?"),
        ("test_nodes", "testnodes", 2, "Did you mean 'test_nodes'?"),
        ("func: eq", "func: regx", 6, "unknown function 'regx'. Did you mean 'regex'?"),
        ("func: eq", "func: coherance", 6, "Did you mean 'coherence'?"),
        ("of: input", "of: inputs", 6, "Did you mean 'input'?"),
        ("[find, 1]", "[fnid]", 11, "unknown label 'fnid'. Did you mean 'find'?"),
        ("[find, 1]", "[weather]", 11, "That is a node's name"),
        ("label: find", "label: 2", 8, "the label '2' is repeated"),
        ("label: find", "label: find\n    after: [3]", 11, "the order has a cycle"),
        ("name: weather", "name: (weather", 7, "is no regular expression"),
        ("key: parcel", "key: a..b", 6, "is no key"),
        (", value: 7", "", 6, "'value' is missing"),
        ("eq, value: 7", "eval, value: '{0} <'", 6, "not valid Python"),
        ("eq, value: 7", "eval, value: 'import math'", 6, "must be an expression"),
        ("eq, value: 7", "regex, value: '['", 6, "is no regular expression"),
        ("eq, value: 7", "json_schema, value: {type: objct}", 6, "no valid JSON Schema"),
        ("eq, value: 7", "json_schema, value: {$ref: other.json}", 6, "never fetched"),
        ("eq,", "close, kwargs: {abs_toll: 1},", 6, "Did you mean 'abs_tol'?"),
        ("eq,", "chat_eval, kwargs: {system_prompt: '{{outt}}'},", 6, "Did you mean 'out'?"),
        ("eq,", "banned_topics,", 6, "needs 'topics'"),
        ("eq,", "query_relevance,", 6, "also needs 'input'"),
        ("name: cancel", "{name: cancel, after: [find]}", 15, "the whole run"),
        ("name: cancel", "{name: cancel, conditions: [value: sorry]}", 15, "Add max_distance"),
        ("name: cancel", "{name: cancel, conditions: [value: 7]}", 15, "Add `func: eq`"),
        ("max_steps: 9", "max_steps: true", 16, "must be a number"),
        ("max_steps: 9", "max_steps: 9\nmax_steps: 8", 17, "repeated"),
    ],
)
def test_faults_name_the_line_and_the_remedy(old, new, line, message):
    Path("a.yaml").write_text(CASE.replace(old, new))
    with pytest.raises(evalign.InputError, match=f"a.yaml, line {line}: .*{re.escape(message)}"):
        evalign.validate_test_case(Path("a.yaml"))


def test_own_functions_are_checked_for_their_arguments():
    text = CASE.replace("func: eq", "func: near, kwargs: {by: 2}")
    assert evalign.validate_test_case(text, {"near": lambda out, expected, by: 0}).max_steps == 9
    with pytest.raises(evalign.InputError, match="unexpected keyword argument 'by'"):
        evalign.validate_test_case(text, {"near": lambda out, expected: 0})
    with pytest.raises(evalign.InputError, match="default_func: unknown function 'eqq'"):
        evalign.validate_test_case(CASE, default_func="eqq")


def test_cases_are_found_below_a_folder():
    for name in ("a.yaml", "deep/b.v2.YML", "a.log.yaml", ".hidden/c.yaml", "notes.txt"):
        Path("cases", name).parent.mkdir(parents=True, exist_ok=True)
        Path("cases", name).touch()
    Path("cases/deep/up").symlink_to("..")
    assert list(find_cases(Path("cases"))) == ["a", "deep/b.v2"]
    Path("cases/a.yml").touch()
    with pytest.raises(evalign.InputError, match="both be the case 'a'"):
        find_cases(Path("cases"))


def test_the_validate_command_reports_every_file(cli):
    Path("good.yaml").write_text(CASE.replace("func: eq", "func: near"))
    Path("my_funcs.py").write_text("print('hi')\ndef near(out, expected): return 0")
    Path("empty.yaml").touch()
    assert cli("validate", "good.yaml", "--funcs", "my_funcs.py").out == "Valid: 1 of 1 case.\n"
    ended = cli("validate", ".", "gone.yaml", "--funcs", "my_funcs.py", "--json")
    assert ended.code == 2
    assert [case["valid"] for case in ended.json["cases"]] == [False, True, False]
    assert "empty.yaml: is empty" in ended.err
    assert cli("validate", "good.yaml").code == 2
    assert not Path(".evalign").exists()


def test_the_published_schema_is_current_and_fits_cases(cli):
    published = json.loads((Path(__file__).parents[2] / "docs/case.schema.json").read_text())
    assert cli("schema").json == published, "run: evalign schema > docs/case.schema.json"
    validator = jsonschema.Draft202012Validator(published)
    assert validator.is_valid(load_yaml(CASE, "a"))
    assert not validator.is_valid(load_yaml(CASE.replace("parallel", "paralel"), "a"))
    assert not validator.is_valid(load_yaml(CASE.replace("9", "-9"), "a"))
