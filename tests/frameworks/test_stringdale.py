"""Runs in an environment of its own: see stringdale-requirements.txt."""

import asyncio
from pathlib import Path

import pytest

pytest.importorskip("stringdale")

from stringdale import Define, E, V
from stringdale.eval import parse_trace_log

import evalign
from evalign.targets.agents import as_agent


def greeter(greeting):
    with Define("Greeter", type="decision") as diagram:
        V("ask_name", lambda text: "What is your name?", inputs=["Start"])
        V("wait", inputs=["ask_name"], is_break=True)
        V("greet", lambda name: {"content": f"{greeting} {name}"}, inputs=["wait"])
        E("greet->End")
    return diagram


with Define("Expert") as Expert:
    V("chemistry", lambda question: question.upper(), inputs=["Start(**)"], outputs=["End"])

with Define("Panel") as Panel:
    V("experts", Expert, inputs=["Start(question=.)"], for_each=["question"], outputs=["End"])


async def run(diagram, *inputs):
    return await as_agent(diagram).run(list(inputs), case_id="case", timeout=120)


async def test_inputs_are_fed_until_the_diagram_finishes():
    diagram = greeter("Hello")
    names = ["Ada", "Alan"]
    traces = await asyncio.gather(*(run(diagram, "Hi", name, "unused") for name in names))
    for name, trace in zip(names, traces, strict=True):
        assert trace.error is None
        assert [(step.name, step.output) for step in trace.steps] == [
            ("ask_name", "What is your name?"),
            ("greet", {"content": f"Hello {name}"}),
        ]


async def test_steps_are_those_of_stringdales_own_log():
    async for trace in Panel().arun(["a", "b"]):
        trace.pprint(skip_passthrough=True, add_keys=["duration"], file="theirs.log.yaml")
    (theirs,) = evalign.read_traces("theirs.log.yaml")
    ours = await run(Panel, ["a", "b"])
    outputs = {step.name: step.output for step in ours.steps}
    assert outputs == {step.name: step.output for step in theirs.steps}
    assert "experts[1].chemistry" in outputs
    assert None not in [step.duration for step in theirs.steps + ours.steps]


async def test_a_case_passes_and_stringdale_reads_our_log():
    Path("greet.yaml").write_text(
        "inputs: [Hi, Ada]\ntest_nodes:\n"
        "  - {name: greet, conditions: [{key: content, func: eq, value: Hello Ada}]}"
    )
    frame, log_path = await evalign.eval_single(greeter("Hello"), "greet.yaml")
    assert list(frame["distance"]) == [0]
    assert parse_trace_log(log_path).steps[1].output == {"content": "Hello Ada"}
