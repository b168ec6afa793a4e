"""Evaluators written in Python: in `score`, in the library, in cases and from packages."""

import asyncio
import csv
import enum
import functools
import math
import os
import subprocess
import sys
import threading
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

import evalign
from evalign import InputError
from evalign.core.jsontext import from_json
from evalign.evaluators import python

ROWS = [{"question": "Where?", "answer": "In Paris."}, {"question": "When?", "answer": "Soon"}]
CHECKS = """
import os
import evalign
from limits import MOST

print("importing")

def short(output):
    print("called")
    os.system("echo child")
    with open("calls.txt", "a") as file:
        file.write("x")
    return len(output) <= MOST

def length(output):
    return len(output)

def first_word(output):
    return output.split()[0]

@evalign.evaluator(passes="<= 5")
def few_letters(output):
    return len(output)

def near(out, expected):
    return abs(len(out) - expected) / 100

class HasWords(evalign.Evaluator):
    least: int = 1

    def evaluate(self, context):
        return len(context.inputs["output"].split()) >= self.least
"""


@pytest.fixture
def files():
    Path("checks.py").write_text(CHECKS)
    Path("limits.py").write_text("MOST = 5\n")
    Path("rows.csv").write_text("question,answer\nWhere?,In Paris.\nWhen?,Soon\n")


def run(*arguments, **environment):
    command = [sys.executable, "-B", "-m", "evalign", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def cells_of(function, rows=ROWS, **options):
    evalign.score_sync(rows, function, **options).save("out.csv")
    return list(csv.DictReader(Path("out.csv").read_text(encoding="utf-8-sig").splitlines()))


def giving(*values, **declared):
    """Score one row for each value, with a function that returns it."""

    @evalign.evaluator(**declared)
    async def f(output):
        return values[output]

    return cells_of(f, [{"output": number} for number in range(len(values))])


def test_parameters_bind_as_variables_do():
    seen = []

    def f(answer, /, contexts, topic, *, note="none", absent=3):
        seen.append((answer, contexts, topic, note, absent))
        return True

    rows = [
        {"response": "A", "passages": '["p", "q"]', "kind": "x", "note": "n"},
        {"response": None, "passages": "", "kind": "y", "note": ""},
    ]
    cells_of(f, rows, mapping={"topic": "kind"}, concurrency=1)
    assert seen == [("A", ["p", "q"], "x", "n", 3), ("", [], "y", "none", 3)]


def test_a_row_without_a_reference_is_not_applicable():
    rows = [{"output": "a", "expected": "a"}, {"output": "b", "expected": ""}]
    cells = cells_of({"use": lambda output, expected: output == expected, "name": "f"}, rows)
    assert [cell["f.status"] for cell in cells] == ["scored", "not_applicable"]


def test_what_a_function_may_return():
    cells = giving(True, (np.bool_(False), "Too long."), None, (None, "No claim."))
    assert [cell["f.passed"].lower() for cell in cells] == ["true", "false", "", ""]
    assert [cell["f.status"] for cell in cells[2:]] == ["not_applicable"] * 2
    assert (cells[1]["f.reason"], cells[3]["f.reason"]) == ("Too long.", "No claim.")
    numbers = giving(np.float32(0.5), np.int64(1), passes=">= 0.8", scale=(0, 1))
    assert [(c["f"], c["f.passed"].lower()) for c in numbers] == [("0.5", "false"), ("1", "true")]


@pytest.mark.parametrize(
    ("values", "declared", "errors"),
    [
        ((1, math.nan, math.inf, [1], 1j, (1, 2), 10**400), {}, ["bad_value"] * 6),
        ((1, 7, True, "x"), {"scale": (0, 1)}, ["out_of_range", "mixed_kinds", "mixed_kinds"]),
        ((True, 1, "yes", False), {}, ["mixed_kinds", "mixed_kinds", ""]),
        (("a", "c", " "), {"scale": ["a", "b"]}, ["out_of_range", "bad_value"]),
    ],
)
def test_a_bad_value_is_an_error_cell(values, declared, errors):
    assert [cell["f.error"] for cell in giving(*values, **declared)] == ["", *errors]


@pytest.mark.parametrize(
    "error", [KeyError("k"), SystemExit(2), StopIteration(), BaseException("b")]
)
def test_an_exception_is_an_error_cell_that_names_its_place(error):
    def f(output):
        if output == "Soon":
            raise error
        return True

    good, bad = cells_of(f)
    assert (good["f.status"], bad["f.error"]) == ("scored", "exception")
    line = f.__code__.co_firstlineno + 2
    assert bad["f.reason"].startswith(f"{__file__}, line {line}: {type(error).__name__}")


def test_sync_calls_wait_side_by_side_and_one_that_hangs_is_given_up(monkeypatch):
    both, never = threading.Barrier(2, timeout=20), threading.Event()

    def f(output):
        both.wait()
        return asyncio.run(asyncio.sleep(0, True))

    assert [cell["f.status"] for cell in cells_of(f)] == ["scored"] * 2
    monkeypatch.setattr(python, "SECONDS", 0.05)
    cells = cells_of({"use": lambda output: never.wait(), "name": "f"})
    never.set()
    assert [cell["f.error"] for cell in cells] == ["timeout"] * 2


@pytest.mark.parametrize(
    "declared",
    [{"scale": (1, 0)}, {"scale": 5}, {"scale": (0, 1), "passes": "> 3"}, {"passes": "high"}],
)
def test_a_bad_declaration_is_refused(declared):
    with pytest.raises(InputError, match=r"scale|threshold"):
        evalign.evaluator(**declared)


def test_a_number_gets_no_guessed_scale_or_direction(files, cli):
    arguments = ("-e", "checks.py:length", "-e", "checks:first_word", "--html", "a.html")
    found = cli("score", "rows.csv", *arguments, "--out", "a.csv", "--json").json["evaluators"]
    length = found["length"]
    assert length["mean"] == 6.5
    assert [length[key] for key in ("pass_rate", "pass", "scale", "higher_is_better")] == [None] * 4
    assert found["first_word"]["shares"] == {"In": 0.5, "Soon": 0.5}
    row = next(csv.DictReader(Path("a.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [row[f"length.{end}"] for end in ("passed", "scale", "direction")] == [""] * 3
    Path("b.csv").write_bytes(Path("a.csv").read_bytes())
    assert (
        "whether higher or lower is better in 'length'" in run("compare", "a.csv", "b.csv").stderr
    )
    assert run("compare", "a.csv", "b.csv", "--lower-is-better").returncode == 0


def test_it_runs_again_unless_reuse_is_given_and_the_code_is_the_same(files, server):
    def score(*more):
        judge = ("-e", "coherence", *server.options)
        done = run("score", "rows.csv", "-e", "checks.py:short", *judge, "--json", *more)
        assert done.returncode == 0, done.stderr
        assert {"importing", "child"} <= set(done.stderr.split())
        rate = from_json(done.stdout)["evaluators"]["short"]["pass_rate"]
        return rate, len(Path("calls.txt").read_text())

    assert [score(), score()] == [(0.5, 2), (0.5, 4)]
    Path("limits.py").write_text("MOST = 9\n")
    assert score("--reuse") == (1, 6)
    assert len(server.bodies) == 2


def test_reuse_keeps_results_also_beside_another_evaluator():
    def longer(output, than):
        with Path("calls.txt").open("a") as file:
            file.write("x")
        return len(output) > than

    def calls():
        return len(Path("calls.txt").read_text())

    def rate(than, *others):
        chosen = [functools.partial(longer, than=than), *others]
        return evalign.score_sync(ROWS, chosen, reuse=True).evaluators["longer"].pass_rate

    other = {"use": "contains", "params": {"text": "x"}}
    assert [rate(5), rate(5), rate(5, other), calls()] == [0.5, 0.5, 0.5, 2]
    assert [rate(1), calls()] == [1, 4]


def test_reuse_notices_an_edit_wherever_the_code_comes_from():
    edited = {
        "lib/on_path.py": "K = 1",
        "src/project/values.py": "K = 1",
        "by_name.py": "K = 1",
        "made.py": "from tools import *\nclosure, instance = make([1]), Fixed(1)\n"
        "@logged\ndef decorated(output): return 1",
    }
    others = {
        "a.py": "import sys\nsys.path.insert(0, 'lib')\nimport on_path\n"
        "def on_a_path(output): return on_path.K",
        "b.py": "def lazy(output):\n from project.values import K\n return K",
        "c.py": "import importlib\ndef named(output): return importlib.import_module('by_name').K",
        "tools.py": "def make(k): return lambda output: k[0]\n"
        "def logged(f): return lambda output: f(output)\n"
        "class Fixed:\n def __init__(self, k): self.k = k\n"
        " def __call__(self, output): return self.k",
        "rows.csv": "answer\nSoon\n",
    }
    chosen = "a:on_a_path b:lazy c:named made:closure made:instance made:decorated"

    def score(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
        options = (f"-e{each}" for each in chosen.split())
        path = os.pathsep.join(filter(None, ["src", os.environ.get("PYTHONPATH")]))
        done = run("score", "rows.csv", *options, "--reuse", "--json", PYTHONPATH=path)
        found = from_json(done.stdout)
        return [each["mean"] for each in found["evaluators"].values()], found["reused"]

    assert [score(edited | others), score({})] == [([1] * 6, 0), ([1] * 6, 6)]
    assert score({name: text.replace("1", "22") for name, text in edited.items()}) == ([22] * 6, 0)


class Fixed:
    def __init__(self, values):
        self.values = values

    def __call__(self, output):
        return self.values[0]


def holding(values):
    return lambda output: values[0]


def with_default(values):
    return lambda output, given=values: given[0]


def pick(output, values):
    return values[0]


@pytest.mark.parametrize(
    "make",
    [
        Fixed,
        holding,
        with_default,
        lambda values: Fixed(values).__call__,
        lambda values: functools.partial(pick, values=values),
        lambda values: holding(np.array(values)),
    ],
)
def test_reuse_notices_what_a_closure_or_object_holds(make):
    for value in (1, 2):
        found = evalign.score_sync(ROWS, {"use": make([value]), "name": "f"}, reuse=True)
        assert found.evaluators["f"].mean == value


def test_code_that_was_edited_after_its_import_is_not_stored_as_the_new_code(files):
    program = (
        "import evalign, checks, pathlib, sys, time\n"
        "if sys.argv[1:]:\n time.sleep(0.05); pathlib.Path('limits.py').write_text('MOST = 99')\n"
        "print(evalign.score_sync('rows.csv', checks.short, reuse=True).evaluators['short'].mean)"
    )
    for arguments, mean in ((["edit"], "0.5"), ([], "1.0")):
        command = [sys.executable, "-B", "-c", program, *arguments]
        assert subprocess.check_output(command, text=True).split()[-1] == mean


def test_a_column_does_not_replace_what_a_partial_has_set():
    rows = [{"output": "a", "values": "789"}]
    assert cells_of(functools.partial(pick, values=[1]), rows)[0]["pick"] == "1"


def test_a_default_can_be_skipped_among_positional_parameters():
    def f(output, absent=3, question=None, /):
        return f"{absent} {question}"

    assert [cell["f"] for cell in cells_of(f)] == ["3 Where?", "3 When?"]


def test_an_enum_is_its_value_and_a_score_needs_a_known_status():
    tone = enum.Enum("Tone", {"CALM": "calm"})
    cells = giving(tone.CALM, *(evalign.Score(status=s, value=3) for s in ("error", "ok")))
    found = [(cell["f"], cell["f.error"]) for cell in cells]
    assert found == [("calm", ""), ("", "reported"), ("", "bad_value")]


def test_numbers_without_a_pass_rule_can_be_checked_against_people():
    rows = [{"output": n, "human": "yes" if n > 4 else "no"} for n in range(10)]
    scored = evalign.score_sync(rows, {"use": lambda output: output * 2, "name": "f"})
    found = evalign.agreement(scored, judge="f", human="human").to_dict()
    assert (found["n"], found["held_out"]) == (10, True)
    assert found["spearman"] > 0.8


def test_one_can_be_shown_by_its_file(files, cli):
    assert cli("evaluators", "checks.py:few_letters", "--json").json["pass"] == "<= 5"


@pytest.mark.parametrize("condition", ["value: 7", "value: true"])
def test_a_value_that_a_function_cannot_use_is_refused(condition):
    size = evalign.evaluator(passes="< 3")(lambda output: len(output))
    case = f"test_nodes: [{{name: say, conditions: [{{func: size, {condition}}}]}}]"
    with pytest.raises(InputError, match="no parameter left for `value`"):
        evalign.validate_test_case(case, eval_funcs={"size": size})


def test_a_function_without_a_file_is_never_reused():
    notebook = {}
    exec("def f(output): return len(output) > LEAST", notebook)
    for notebook["LEAST"], rate in ((5, 0.5), (1, 1)):
        assert evalign.score_sync(ROWS, notebook["f"], reuse=True).evaluators["f"].pass_rate == rate


def test_a_class_has_settings_and_may_return_a_score():
    @evalign.evaluator(passes=True)
    class EndsWith(evalign.Evaluator):
        end: str = "!"

        async def evaluate(self, context: evalign.Context):
            fits = context.inputs["output"].endswith(self.end)
            return evalign.Score(status="scored", value=float(fits), reason=self.end)

    found = evalign.score_sync(ROWS, [EndsWith, EndsWith(name="stop", end=".")]).evaluators
    assert {name: each.pass_rate for name, each in found.items()} == {"ends_with": 0, "stop": 0.5}


def test_a_config_names_code_beside_itself(files, cli):
    Path("sub").mkdir()
    Path("sub/own.py").write_text(CHECKS.replace("from limits import MOST", ""))
    Path("sub/c.yaml").write_text(
        "evaluators:\n- {use: 'own.py:length', pass: '< 5'}\n"
        "- {use: 'own.py:HasWords', least: 2}\n- own.py:few_letters\n"
    )
    found = cli("score", "rows.csv", "--config", "sub/c.yaml", "--json").json["evaluators"]
    assert {name: each["pass_rate"] for name, each in found.items()} == dict.fromkeys(
        ("length", "has_words", "few_letters"), 0.5
    )
    assert found["length"]["higher_is_better"] is False


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("checks.py:shrot", "Did you mean 'short'"),
        ("checks.py", "checks.py:NAME"),
        ("none.py:f", "no such Python file"),
        ("checks.py:MOST", "is no function"),
        ("checks.py:near", "needs a column for 'out'"),
    ],
)
def test_a_bad_reference_is_explained(name, words, files):
    with pytest.raises(InputError, match=words):
        evalign.score_sync("rows.csv", name)


def test_it_is_a_condition_beside_distance_functions(files, cli):
    Path("agent.py").write_text(
        "import evalign\n@evalign.step\ndef say(text):\n    return 'Soon'\n"
    )
    Path("c.yaml").write_text(
        "evaluators: {opening: {use: 'checks:first_word'}, size: {use: 'checks:length'}}"
    )
    conditions = {
        "{func: few_letters}": "passed",
        "{func: few_letters, kwargs: {pass: '< 2'}}": "failed",
        "{func: near, value: 4}": "passed",
        "{func: HasWords, kwargs: {least: 2}}": "failed",
        "{func: HasWords, value: true}": "passed",
        "{func: HasWords, value: false}": "failed",
        "{func: HasWords, value: false, kwargs: {least: 2}}": "passed",
        "{func: opening, value: Soon}": "passed",
        "{func: size, kwargs: {pass: '> 3'}}": "passed",
        "{func: size}": "error",
    }
    Path("cases").mkdir()
    for number, condition in enumerate(conditions):
        case = f"inputs: [Hi]\ntest_nodes: [{{name: say, conditions: [{condition}]}}]\n"
        Path(f"cases/{number:02}.yaml").write_text(case)
    options = ("--agent", "a=agent.py:say", "--funcs", "checks", "--config", "c.yaml")
    done = cli("test", "cases", *options, "--json")
    assert done.out, done.err
    assert [each["status"] for each in done.json["results"]] == list(conditions.values())


def test_an_installed_package_adds_evaluators_and_a_broken_one_spoils_nothing(files):
    points = "tone = acme.good:polite\nbroken = acme.bad:f\nregex = acme.good:polite\n"
    contents = {
        "acme/__init__.py": "",
        "acme/good.py": "print(1)\ndef polite(output):\n 'Ends well.'\n return '.' in output",
        "acme/bad.py": "raise SystemExit('no licence')",
        "acme-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: acme\nVersion: 1\n",
        "acme-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "acme-1.dist-info/entry_points.txt": f"[evalign.evaluators]\n{points}",
        "acme-1.dist-info/RECORD": "",
    }
    with ZipFile("acme-1-py3-none-any.whl", "w") as wheel:
        for name, text in contents.items():
            wheel.writestr(name, text)
    install = ("install", "--no-index", "--target", "site", "acme-1-py3-none-any.whl")
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    installed = functools.partial(run, PYTHONPATH=str(Path("site").resolve()))

    listed = installed("evaluators", "--json")
    assert {each["name"]: each for each in from_json(listed.stdout)}["tone"][
        "description"
    ] == "Ends well."
    assert "no licence" in listed.stderr
    assert "'regex' is taken" in listed.stderr
    scored = installed("score", "rows.csv", "-e", "tone", "--json")
    assert from_json(scored.stdout)["evaluators"]["tone"]["pass_rate"] == 0.5
    assert "no licence" not in scored.stderr
    refused = installed("score", "rows.csv", "-e", "broken")
    assert (refused.returncode, "uninstall the package acme" in refused.stderr) == (2, True)
