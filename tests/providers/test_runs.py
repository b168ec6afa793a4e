"""What the providers promise, seen through a whole `score` command."""

import json
from pathlib import Path
from urllib.parse import quote

import pytest
from aiohttp import web

from evalign.columns.binding import bind_columns
from tests.support.asking import error, served
from tests.support.model_server import approve, completion, prompt_of
from tests.support.rows import answers, read_csv, write_csv

KEY = "sk/12+SECRETPART=9"


@pytest.mark.parametrize(
    "spelled",
    [KEY.replace("/", "\\/"), KEY.replace("+", "\\u002B"), quote(KEY, safe=""), quote(KEY)],
)
def test_an_echoed_key_is_hidden_however_it_is_spelled(cli, server, monkeypatch, spelled):
    monkeypatch.setenv("KEY", KEY)
    call = {"name": "app", "url": server.url, "headers": {"X-Key": "${KEY}"}}
    Path("c.json").write_text(json.dumps({"columns": [call], "evaluators": ["coherence"]}))

    def echo(body):
        if "Answer 0." in prompt_of(body):
            return error(400, f"No use for {spelled}.")
        return f'{{"reason": "{spelled}", "score": 3}}' if body else web.Response(text=spelled)

    server.script = echo
    options = [*server.options, "--api-key-env", "KEY", "--out", "out.csv"]
    ended = cli("score", write_csv(answers(2)), "--config", "c.json", *options)
    row = read_csv("out.csv")[1]
    assert (row["app"], row["coherence.reason"]) == ("${KEY}", "[key hidden]")
    assert "SECRETPART" not in ended.out + ended.err
    assert not any(b"SECRETPART" in f.read_bytes() for f in Path().rglob("*") if f.is_file())


def test_a_good_judge_does_not_cover_for_a_failing_one(cli, server):
    Path("c.yaml").write_text(
        "evaluators: [{name: a, prompt: 'Good {{output}}'}, {name: b, prompt: 'Bad {{output}}'}]"
    )
    server.script = lambda body: "Nonsense." if "Bad" in prompt_of(body) else approve(body)
    ended = cli("score", write_csv(answers(300)), "--config", "c.yaml", *server.options, "--json")
    assert ended.json["stopped"]["kind"] == "judge_failing"
    assert len(server.bodies) < 1000


@pytest.mark.parametrize(
    ("status", "metadata", "kind"),
    [
        (403, {"reasons": ["violence"], "flagged_input": "x"}, "filtered"),
        (400, {"raw": "This model's maximum context length is 8 tokens."}, "too_long"),
    ],
)
def test_openrouter_names_the_cause_in_its_metadata(cli, server, status, metadata, kind):
    server.script = lambda body: error(status, "Provider returned error", metadata=metadata)
    ended = cli("score", write_csv(answers(1)), "-e", "coherence", *server.options, "--json")
    assert ended.json["evaluators"]["coherence"]["error_kinds"] == {kind: 1}


@pytest.mark.parametrize("entry", ["openai/m", "{provider: openai, model: m}"])
def test_one_file_holds_models_and_evaluators(cli, server, monkeypatch, entry):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    Path("evalign.yaml").write_text(f"models:\n  own: {entry}\nevaluators: [coherence]\n")
    ended = cli("score", write_csv(answers(1)), "--config", "./evalign.yaml", "--model", "own")
    assert (ended.code, server.bodies[0]["model"]) == (0, "m")


async def test_retrying_the_failures_of_a_mostly_scored_column_is_no_failing_judge(server):
    server.script = lambda body: web.json_response(completion("…", finish_reason="length"))
    async with served(server) as models:
        [column] = bind_columns(["coherence"], ["answer"], models)
        column.resume(360)
        assert {(await column.compute(row)).error for row in answers(40)} == {"truncated"}
        assert not models.stopped
