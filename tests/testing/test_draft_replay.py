"""A drafted case gives the agent what the run was given, and passes."""

import json
from pathlib import Path

import pytest
from aiohttp import web

CHAT = """
import evalign

@evalign.step(kind="tool")
def remember(heard): return len(heard)

class Chat:
    def __init__(self): self.heard = []
    def __call__(self, text):
        self.heard.append(text)
        return remember(self.heard)

def steps(text):
    yield {"name": "echo", "output": text}
"""


@pytest.mark.parametrize("agent", ["Chat", "steps"])
@pytest.mark.parametrize("inputs", [["hi", "bye"], [["hi", "bye"]], [{"a": 1}, [2]], ["hi"]])
def test_a_draft_from_a_log_replays_the_run(cli, project, agent, inputs):
    project.write("chat.py", CHAT)
    project.write("cases/a.yaml", json.dumps({"inputs": inputs, "test_nodes": []}))
    assert cli("test", "cases", f"--agent=a=chat.py:{agent}", "--out=out").code == 0
    log = "out/runs/a/logs/a.log.yaml"
    Path("a.json").write_text(cli("trace", log, "--json").out)
    assert cli("draft", "a.json", "--json").json["inputs"] == inputs
    assert cli("draft", log, "--out=drafts/a.yaml", "--json").json["inputs"] == inputs
    assert cli("test", "drafts", f"--agent=a=chat.py:{agent}").code == 0


def turn(text):
    call = {"id": text, "function": {"name": "look_up", "arguments": json.dumps({"text": text})}}
    return [
        {"role": "user", "content": text},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": text, "content": "found"},
        {"role": "assistant", "content": f"Noted {text}"},
    ]


def test_a_draft_from_a_conversation_replays_every_user_turn(cli, project, server):
    said = ["Cancel it", "Order 7", "Yes"]
    messages = [message for text in said for message in turn(text)]
    opening, ending = (
        {"role": "system", "content": "Help."},
        {"role": "user", "content": "###STOP###"},
    )
    project.write("tau.json", json.dumps([{"task_id": 0, "traj": [opening, *messages, ending]}]))
    assert cli("draft", "tau.json", "--out=drafts/a.yaml", "--json").json["inputs"] == said
    server.script = lambda body: web.json_response(turn(body["input"]))
    assert cli("test", "drafts", f"--agent=a={server.url}").code == 0


def test_a_draft_from_spans_has_the_turns_in_the_models_prompt(cli, project):
    said = [("user", "Hi"), ("assistant", "Hello"), ("user", "Bye")]
    attributes = {"openinference.span.kind": "LLM"}
    for side, messages in (("input", said), ("output", [("assistant", "Goodbye")])):
        for number, (role, content) in enumerate(messages):
            prefix = f"llm.{side}_messages.{number}.message"
            attributes |= {f"{prefix}.role": role, f"{prefix}.content": content}
    span = {
        "traceId": "a" * 32,
        "spanId": "b" * 16,
        "name": "chat",
        "startTimeUnixNano": "1",
        "endTimeUnixNano": "2",
        "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in attributes.items()],
    }
    project.write(
        "spans.json", json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]})
    )
    assert cli("draft", "spans.json", "--json").json["inputs"] == ["Hi", "Bye"]
