"""A drafted case asks the agent what its run was asked."""

import json
from pathlib import Path

import pytest
import yaml


def drafted_inputs(cli, file):
    return yaml.safe_load(cli("draft", file).out).get("inputs")


def test_an_input_of_null(cli):
    Path("cases").mkdir()
    Path("cases/a.yaml").write_text("inputs: [null]\ntest_nodes: []")
    Path("nothing.py").write_text("def ask(_): return 'done'")
    assert cli("test", "cases", "--agent=a=nothing.py:ask", "--out=out").code == 0
    assert drafted_inputs(cli, "out/runs/a/logs/a.log.yaml") == [None]


@pytest.mark.parametrize(
    ("args", "kwargs", "given"),
    [(["cats"], {}, "cats"), ([], {"topic": "cats"}, "cats"), ([], {"a": 1, "b": 2}, None)],
)
def test_a_call_recorded_as_args_and_kwargs(cli, args, kwargs, given):
    run = {"input": {"args": args, "kwargs": kwargs}, "steps": [{"name": "joke", "output": "Ha"}]}
    Path("t.json").write_text(json.dumps(run))
    assert drafted_inputs(cli, "t.json") == [given or kwargs]


def test_the_task_inside_a_planning_prompt_of_smolagents(cli):
    prompts = [
        "Make a plan. Here is your task:\nCount the cats\nBegin.",
        "New task:\nCount the cats",
    ]
    calls = [
        {
            "id": str(second),
            "traceId": "t",
            "type": "GENERATION",
            "startTime": f"2025-01-01T00:00:0{second}Z",
            "input": [{"role": "user", "content": prompt}],
            "output": "Three.",
        }
        for second, prompt in enumerate(prompts)
    ]
    Path("t.json").write_text(json.dumps(calls))
    assert drafted_inputs(cli, "t.json") == ["Count the cats"]
