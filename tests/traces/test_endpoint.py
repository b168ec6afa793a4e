import asyncio

import pytest
from aiohttp import web

from evalign import Endpoint

CALL = {"id": "1", "function": {"name": "find", "arguments": '{"order": 7}'}}
MESSAGES = [
    {"role": "user", "content": "q"},
    {"role": "assistant", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "1", "content": "paid"},
    {"role": "assistant", "content": "Paid."},
]
FROM_MESSAGES = [("find", "paid"), ("assistant", {"content": "Paid."})]
STEPS = [{"name": "find", "output": "paid"}]


def outputs(trace):
    return [(step.name, step.output) for step in trace.steps]


@pytest.mark.parametrize(
    ("reply", "steps", "answer"),
    [
        ({"steps": STEPS, "output": "Paid."}, [("find", "paid")], "Paid."),
        (STEPS, [("find", "paid")], "paid"),
        (MESSAGES, FROM_MESSAGES, "Paid."),
        ({"messages": MESSAGES}, FROM_MESSAGES, "Paid."),
        ({"choices": [{"message": MESSAGES[-1]}]}, FROM_MESSAGES[1:], "Paid."),
        ({"answer": "Paid.", "sure": 1}, [("agent", {"answer": "Paid.", "sure": 1})], "Paid."),
        ({"steps": ["boil", "stir"]}, [("agent", {"steps": ["boil", "stir"]})], None),
        ({"name": "Ada", "role": "admin"}, [("agent", {"name": "Ada", "role": "admin"})], None),
        ("Paid.", [("agent", "Paid.")], "Paid."),
    ],
)
def test_each_form_of_reply(run, server, reply, steps, answer):
    server.script = lambda body: web.json_response(reply)
    trace = run(server.url, "q")
    assert (outputs(trace), trace.output, trace.error) == (steps, answer or reply, None)


def test_turns_share_a_session_and_a_resent_history_is_not_recorded_twice(run, server):
    def script(body):
        turns = [*(turn["input"] for turn in body["history"]), body["input"]]
        messages = [{"role": "assistant", "content": text} for text in turns]
        return web.json_response({"messages": messages, "finished": len(turns) == 2})

    server.script = script
    trace = run(server.url, "a", "b", "unsent")
    run(server.url, "a")
    assert [step.output["content"] for step in trace.steps] == ["a", "b"]
    first, second, other_case = (body["session"] for body in server.bodies)
    assert first == second != other_case


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (
            {"status": 500, "text": "bad key the-key-of-this-agent"},
            "answered 500: bad key <hidden>",
        ),
        ({"status": 307, "headers": {"Location": "/other"}}, "answered 307"),
        ({"text": '{"steps": [', "content_type": "application/json"}, "broken JSON"),
        ({"text": '{"error": "no stock"}', "content_type": "application/json"}, "no stock"),
        ({"body": b"\xff\xfe\xfd"}, "not text"),
    ],
)
def test_a_bad_reply_is_an_error_after_the_steps_so_far(run, server, response, message):
    server.script = lambda body: web.Response(**response if body["history"] else {"text": "fine"})
    agent = Endpoint(server.url, headers={"Authorization": "Bearer the-key-of-this-agent"})
    trace = run(agent, "a", "b")
    assert message in trace.error
    assert outputs(trace)[0] == ("agent", "fine")
    assert server.requests[0].headers["Authorization"] == "Bearer the-key-of-this-agent"


def test_a_slow_endpoint_times_out(run, server):
    server.script = lambda body: asyncio.sleep(5)
    assert run(server.url, "q", timeout=0.1).error == "The agent timed out after 0.1 s."


def test_a_url_can_carry_the_version(server):
    assert Endpoint(server.url).version is None
    assert Endpoint(f"{server.url}#version=1").version == "1"
