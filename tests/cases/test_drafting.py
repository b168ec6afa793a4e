from math import nan
from pathlib import Path

import pytest

from evalign.cases.checking import Checker
from evalign.cases.drafting import draft_case
from evalign.cases.functions import Functions
from evalign.cases.loading import parse_case
from evalign.core.errors import InputError
from evalign.providers.models import Models
from evalign.traces.logs import dump_log
from evalign.traces.reading import read_traces
from evalign.traces.steps import Step, Trace

ANSWER = "Your parcel left the depot this morning and arrives on Friday."


def run(parcel="007"):
    steps = [
        Step("chat", {"content": ""}, kind="llm"),
        Step("assistant", {"content": "One moment."}, kind="message"),
        Step("locate", "depot", {"parcel": parcel, "a.b": "no"}, kind="tool"),
        Step("assistant", {"content": ANSWER}, kind="message"),
    ]
    return Trace("run", steps, input="Where is my parcel?")


def test_a_draft_holds_the_calls_and_the_answer(check):
    text = draft_case(run())
    case = parse_case(text, "draft")
    assert (case.inputs, case.labels) == (["Where is my parcel?"], ["locate", "assistant"])
    assert check(text, run().steps).status == "passed"
    assert check(text, run(parcel="008").steps).status == "failed"


def test_awkward_names_and_values(check):
    steps = [
        Step("experts[1].c++ (x)", {"": 1, "n": nan, "list": [[nan]], "0": {"a b": "010"}}),
        Step("a", [{"text": ANSWER}]),
        Step("a", "x" * 10_000),
        Step("a_2", True),
        Step("", None),
        Step("two\nlines", 1e-7),
    ]
    result = check(draft_case(Trace("run", steps)), steps)
    assert (result.status, result.coverage) == ("passed", 1)


def test_only_a_good_run_is_drafted_from():
    with pytest.raises(InputError, match="ended in an error"):
        draft_case(Trace("run", run().steps, error="Timed out."))
    with pytest.raises(InputError, match="no steps"):
        draft_case(Trace("run"))


def test_the_command_never_replaces_a_case(cli):
    Path("run.log.yaml").write_text(dump_log(run()))
    assert cli("draft", "run.log.yaml", "--out", "cases/run.yaml").code == 0
    assert Path("cases/run.yaml").read_text() == cli("draft", "run.log.yaml").out
    assert cli("draft", "run.log.yaml", "--out", "cases/run.yaml").code == 2


async def test_every_recorded_run_passes_its_own_draft(reference):
    files = sorted((reference / "data/traces").iterdir())
    traces = [trace for file in files for trace in read_traces(file)]
    assert len(traces) > 130
    async with Models() as models:
        checker = Checker(Functions(), models)
        for trace in traces:
            result = await checker.check(parse_case(draft_case(trace), trace.id), trace)
            assert result.status == "passed", (trace.id, result.explanation)


def test_a_draft_is_printed_as_json_on_request(cli):
    Path("run.json").write_text('[{"name": "add", "output": 3}]')
    (node,) = cli("draft", "run.json", "--json").json["test_nodes"]
    assert node == {"name": "^add$", "label": "add", "conditions": [{"func": "eq", "value": 3}]}
