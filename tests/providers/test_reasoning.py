"""Estimates and token limits for a model that reasons before it answers."""

import pytest
from aiohttp import web

from evalign.providers.settings import Settings
from evalign.providers.token_limits import likely_reasoning_tokens
from tests.support.asking import GOOD, error
from tests.support.judging import judge, name_model, summary
from tests.support.model_server import completion, prompt_of

LIMIT_REACHED = (
    "Could not finish the message because max_tokens or model output limit was reached. "
    "Please try again with higher max_tokens."
)


def reasoning_for(tokens, *, refuses=False):
    def script(body):
        limit = body.get("max_tokens", tokens)
        if limit < tokens and refuses:
            return error(400, LIMIT_REACHED, type="invalid_request_error")
        answer = completion(GOOD) if limit >= tokens else completion("", finish_reason="length")
        read = len(prompt_of(body)) // 4
        usage = {"prompt_tokens": read, "completion_tokens": min(limit, tokens)}
        return web.json_response(answer | {"usage": usage})

    return script


def priced(server, model):
    name_model(model=f"openai/{model}", base_url=server.url, prices={"input": 1, "output": 10})


@pytest.mark.parametrize(
    ("model", "reasons"),
    [
        ("gpt-6.1-sol", True),
        ("openai/o3-mini", True),
        ("anthropic.claude-opus-5-5", True),
        ("google/gemini-2.5-pro", True),
        ("deepseek-r1:8b", True),
        ("gpt-4o-mini", False),
        ("claude-haiku-4-5", False),
        ("claude-3-5-sonnet", False),
        ("qwen3-4b-instruct", False),
    ],
)
def test_models_that_reason_by_default_are_known_by_their_family(model, reasons):
    assert bool(likely_reasoning_tokens(model, Settings())) == reasons
    assert not likely_reasoning_tokens(model, Settings(reasoning_effort="none"))


@pytest.mark.parametrize(
    ("model", "settings"), [("gpt-6-sol", {}), ("m", {"reasoning_effort": "medium"})]
)
def test_the_estimate_counts_reasoning_and_the_cap_leaves_room_for_it(cli, server, model, settings):
    priced(server, model)
    server.script = reasoning_for(2000)
    estimate = judge(cli, "judge", "--dry-run", rows=20, **settings).json["estimate"]
    usage = judge(cli, "judge", "--max-cost", 1, rows=20, **settings).json["usage"]
    assert usage["calls"] == len(server.bodies) == 20
    assert estimate["cost"] == pytest.approx(usage["cost"], rel=0.2)


def test_a_few_answered_rows_correct_the_estimate(cli, server):
    priced(server, "m")
    server.script = reasoning_for(5000)
    judge(cli, "judge", "--limit", 2, rows=20)
    estimate = judge(cli, "judge", "--dry-run", rows=20).json["estimate"]
    usage = judge(cli, "judge", rows=20).json["usage"]
    assert estimate["output_tokens"] == usage["output_tokens"] == 18 * 5000
    assert estimate["cost"] == pytest.approx(usage["cost"], rel=0.02)


@pytest.mark.parametrize("refuses", [False, True])
def test_queued_rows_get_the_raised_limit_and_are_paid_for_once(cli, server, refuses):
    priced(server, "m")
    server.script = reasoning_for(2000, refuses=refuses)
    ended = judge(cli, "judge", "--max-cost", 5, "--concurrency", 4, rows=40)
    assert summary(ended)["scored"] == 40
    assert [body["max_tokens"] for body in server.bodies].count(1024) <= 4


def test_the_users_own_limit_is_never_raised(cli, server):
    priced(server, "gpt-6-sol")
    server.script = reasoning_for(2000, refuses=True)
    ended = judge(cli, "judge", max_tokens=100)
    assert (summary(ended)["error_kinds"], len(server.bodies)) == ({"truncated": 1}, 1)
