"""A judge that hangs, trickles, or answers with nothing."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest
from aiohttp import web

from evalign.core.errors import MeasurementError
from evalign.core.jsontext import digest
from evalign.providers.calls import Call, Prompt
from evalign.providers.context import RecentCalls
from evalign.providers.settings import Settings
from tests.support.asking import GOOD, RUBRIC, SCHEMA, ask, served
from tests.support.judging import judge, name_model, summary
from tests.support.model_server import prompt_of
from tests.support.rows import answers, write_csv


@pytest.fixture
def brief(server):
    name_model(model="openai/m", base_url=server.url, limits={"timeout": 1})


async def hang(body):
    await asyncio.Event().wait()


def hanging_on(*rows):
    return lambda body: hang(body) if any(f"Answer {n}." in prompt_of(body) for n in rows) else GOOD


@pytest.mark.parametrize("trickles", [False, True])
def test_a_silent_judge_stops_the_run_at_its_first_timeout(cli, server, brief, caplog, trickles):
    async def trickle(body):
        stream = web.StreamResponse()
        await stream.prepare(server.requests[-1])
        while True:
            await stream.write(b" ")
            await asyncio.sleep(0.05)

    server.script = trickle if trickles else hang
    ended = judge(cli, "judge", rows=3)
    assert "gave no answer within 1 s" in ended.json["stopped"]["message"]
    assert len(server.bodies) <= 4  # The first to time out may be sent again before the stop.
    assert "Waiting for judge, which has not answered" in caplog.text


def test_the_wait_is_told_on_a_piped_stderr(server, brief):
    server.script = hang
    command = ["score", write_csv(answers(3)), "-e", "coherence", "--model", "judge"]
    ended = subprocess.run([sys.executable, "-m", "evalign", *command], capture_output=True)
    assert ended.stderr.count(b"Waiting for judge, which has not answered") == 1


@pytest.mark.parametrize(("slow", "concurrency"), [((0,), 8), ((1, 4), 8), ((0,), 1)])
def test_slow_rows_among_answered_ones_spoil_only_themselves(cli, server, brief, slow, concurrency):
    server.script = hanging_on(*slow)
    ended = judge(cli, "judge", "--concurrency", concurrency, rows=5)
    assert ended.json["stopped"] is None
    assert summary(ended)["error_kinds"] == {"timeout": len(slow)}


def test_a_slow_row_with_two_evaluators_is_no_silent_judge(cli, server, brief):
    server.script = hanging_on(1)
    options = ["-e", "coherence", "-e", "fluency", "--concurrency", 2, "--json"]
    ended = cli("score", write_csv(answers(3)), "--model", "judge", *options)
    assert (ended.json["stopped"], summary(ended)["scored"]) == (None, 2)


def test_a_slow_row_with_several_calls_at_once_is_no_silent_judge(server, cli, brief):
    server.script = hang
    row = {"question": "Why?", "contexts": list("abcd"), "answer": "So.", "reference": "So."}
    Path("rag.jsonl").write_text(json.dumps(row))
    ended = cli("score", "rag.jsonl", "--model", "judge", "-e", "context_precision", "--json")
    assert len(server.bodies) >= 4
    assert ended.json["stopped"] is None
    assert ended.json["evaluators"]["context_precision"]["error_kinds"] == {"timeout": 1}


def test_a_judge_that_falls_silent_stops_the_run_and_its_answers_are_kept(cli, server, brief):
    server.script = lambda body: GOOD if len(server.bodies) <= 5 else hang(body)
    ended = judge(cli, "judge", "--concurrency", 4, rows=50)
    assert (ended.json["stopped"]["kind"], summary(ended)["scored"]) == ("unreachable", 5)


@pytest.mark.parametrize("reply", ["", " \n", "[THINK]Hm.[/THINK]"])
def test_an_empty_reply_to_a_prompt_column_is_an_error_and_is_asked_again(cli, server, reply):
    column = {"name": "reply", "prompt": "{{question}}"}
    Path("c.json").write_text(json.dumps({"columns": [column]}))
    command = ["score", write_csv(answers(1)), "--config", "c.json", *server.options, "--json"]
    server.script = lambda body: reply
    assert '"empty"' in cli(*command).out
    server.script = lambda body: "Paris."
    assert (cli(*command, "--out", "out.csv").code, len(server.bodies)) == (0, 2)
    assert "Paris." in Path("out.csv").read_text("utf-8")


def cached(server, prompt, schema, reply):
    """A cache with one reply, under the key that the first release gave it."""
    key = digest(f"{server.url} scripted", prompt.system, prompt.user, schema, [None] * 3, 0)
    cache, counts = RecentCalls(), {"input_tokens": 9, "output_tokens": 9, "cost": None}
    cache.put(Call(key=key, model="m", prompt=prompt, reply=reply, **counts))
    return cache


@pytest.mark.parametrize(
    ("reply", "score", "calls"),
    [('{"score": 2}', 2, 0), ('[THINK]{"score": 5}[/THINK]', 4, 1), ('It says {"score": 5}', 4, 1)],
)
async def test_a_stored_reply_keeps_its_key_and_is_read_afresh(server, reply, score, calls):
    async with served(server, cache=cached(server, Prompt(RUBRIC, "A."), SCHEMA, reply)) as models:
        assert (await ask(models, "A."), len(server.bodies)) == (score, calls)


async def test_a_stored_empty_reply_does_not_count_as_cached(server):
    prompt = Prompt("", "Hello?")
    server.script = lambda body: ""
    async with served(server, cache=cached(server, prompt, None, "")) as models:
        assert not (await models.chat().estimate(prompt, None, Settings())).cached
        with pytest.raises(MeasurementError, match="empty"):
            await models.chat().ask(prompt, read=str, schema=None, settings=Settings(), calls=[])
    assert len(server.bodies) == 1
