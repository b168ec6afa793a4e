"""Real exports. The expected calls are found by searching each file's text, not by our readers."""

import json
import re
from collections import Counter

import pytest

from evalign import read_traces
from evalign.traces.logs import dump_log
from evalign.traces.reading import parse_traces
from evalign.traces.rows import trace_row


def attribute(key):
    return rf'"{re.escape(key)}"(?::\s*|,\s*"value":\s*\{{\s*"stringValue":\s*)"([^"]+)"'


# File: the number of traces, a pattern that finds each call's tool, and the tools with no result.
FILES = {
    "otlp_genai_tempo_adk.json": (1, attribute("gen_ai.tool.name"), []),
    "otlp_genai_vercel_ai.jsonl": (18, attribute("ai.toolCall.name"), []),
    "otlp_openinference_crewai.jsonl": (4, attribute("tool.name"), []),
    "otlp_openinference_langchain_rag.json": (1, attribute("tool.name"), []),
    "otlp_openinference_smolagents.json": (
        1,
        attribute("llm.output_messages.0.message.tool_calls.0.tool_call.function.name"),
        ["final_answer"],
    ),
    "spans_genai_openai_agents.json": (1, attribute("gen_ai.tool.name"), []),
    "spans_genai_pydantic_ai.json": (1, attribute("gen_ai.tool.name"), []),
    "spans_openinference_openai_agents.json": (1, attribute("tool.name"), []),
    "langfuse_langgraph.json": (1, r'"name":\s*"(Web-Search)",\s*"metadata"', []),
    "langfuse_openai_agents.json": (1, attribute("tool.name"), []),
    "langfuse_pydantic_ai.json": (
        1,
        r'(?s)(?:"running tool: |")((?<=: )\w+(?=",\s*"level")|final_result(?!.*final_result))',
        ["final_result"],
    ),
    "langsmith_openai_run.json": (1, r'"run_type":\s*"(tool)"', []),
}


def tools(*traces):
    return [step for trace in traces for step in trace.steps if step.kind == "tool"]


def lines(path):
    return [json.loads(line) for line in path.read_text().split("\n") if line]


def as_data(text):
    return json.loads(text) if text.startswith(("{", "[")) else text


def test_every_file_is_read_and_survives_a_log(reference):
    files = sorted((reference / "data/traces").iterdir())
    assert {file.name for file in files} == {
        *FILES,
        "taubench_airline.jsonl",
        "anthropic_messages.jsonl",
    }
    for file in files:
        for trace in read_traces(file)[:20]:
            assert parse_traces(dump_log(trace), "a.log.yaml") == [trace]


@pytest.mark.parametrize("name", FILES)
def test_each_call_appears_once_with_arguments_and_result(reference, name):
    count, pattern, unanswered = FILES[name]
    path = reference / "data/traces" / name
    traces = read_traces(path)
    calls = tools(*traces)
    assert len(traces) == count
    assert Counter(step.name for step in calls) == Counter(re.findall(pattern, path.read_text()))
    assert all(isinstance(step.input, dict) for step in calls)
    assert [step.name for step in calls if step.output is None] == unanswered
    called = {step.name for step in calls}
    others = [step.name for trace in traces for step in trace.steps if step.kind != "tool"]
    assert not [other for other in others for tool in called if tool in other]


def test_taubench_calls_equal_the_messages(reference):
    path = reference / "data/traces/taubench_airline.jsonl"
    for run, trace in zip(lines(path), read_traces(path), strict=True):
        calls = [call["function"] for m in run["messages"] for call in m.get("tool_calls") or ()]
        results = [as_data(m["content"]) for m in run["messages"] if m["role"] == "tool"]
        expected = [
            (call["name"], json.loads(call["arguments"]), result)
            for call, result in zip(calls, results, strict=True)
        ]
        assert trace.id == run["id"]
        assert [(step.name, step.input, step.output) for step in tools(trace)] == expected


def test_anthropic_calls_equal_the_blocks(reference):
    path = reference / "data/traces/anthropic_messages.jsonl"
    for run, trace in zip(lines(path), read_traces(path), strict=True):
        blocks = [
            b for m in run["messages"] if isinstance(m["content"], list) for b in m["content"]
        ]
        results = {block["tool_use_id"]: block for block in blocks if "tool_use_id" in block}
        expected = [
            (
                b["name"],
                b["input"],
                b["id"] in results,
                results.get(b["id"], {}).get("is_error") is True,
            )
            for b in blocks
            if b["type"].endswith("tool_use")
        ]
        found = [(s.name, s.input, s.output is not None, bool(s.error)) for s in tools(trace)]
        assert found == expected


def test_wrapped_arguments_results_and_model_calls_are_unwrapped(reference):
    folder = reference / "data/traces"
    forecast = tools(*read_traces(folder / "otlp_openinference_crewai.jsonl"))[0]
    assert (forecast.input, forecast.output["status"]) == (
        {"city": "New York City", "days": 3},
        "success",
    )
    (search,) = tools(*read_traces(folder / "langfuse_langgraph.json"))
    assert (search.input, search.output[0]["q"]) == ({"query": "example"}, "example")
    (tempo,) = read_traces(folder / "otlp_genai_tempo_adk.json")
    assert [step.kind for step in tempo.steps[:4]] == ["llm", "tool", "llm", "message"]
    row = trace_row(*read_traces(folder / "otlp_openinference_langchain_rag.json"))
    assert row["input"] == "what was meta's revenue in Q4 2023"
    assert "$40.1 billion" in row["output"]
    assert "$40.1 billion" in row["contexts"][0]
