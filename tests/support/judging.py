"""Runs `evalign score` with one judge, and builds the answers of the hosted services."""

import json
from pathlib import Path

from aiohttp import web

from tests.support.asking import GOOD
from tests.support.rows import answers, write_csv


def name_model(**connection):
    """Put a model called `judge` in evalign.yaml."""
    Path("evalign.yaml").write_text(json.dumps({"models": {"judge": connection}}))


def judge(cli, model, *options, rows=1, **settings):
    """Score that many rows, or these rows, for coherence."""
    evaluator = {"use": "coherence", "settings": settings}
    Path("config.json").write_text(json.dumps({"evaluators": [evaluator]}))
    data = write_csv(answers(rows) if isinstance(rows, int) else rows)
    return cli("score", data, "--config", "config.json", "--model", model, "--json", *options)


def summary(ended):
    return ended.json["evaluators"]["coherence"]


def claude_message(**fields):
    content = [{"type": "text", "text": json.dumps(GOOD)}]
    usage = {"input_tokens": 200, "output_tokens": 20}
    body = {"type": "message", "content": content, "stop_reason": "end_turn", "usage": usage}
    return web.json_response(body | fields)


def in_either_format(server):
    """Answer the latest request as its path asks."""
    is_claude = server.requests[-1].path.endswith(("/messages", ":rawPredict"))
    return claude_message() if is_claude else GOOD


def is_nowhere(secret, ended):
    """Whether a secret is absent from the output and from every file that the run wrote."""
    files = [path.read_bytes() for path in Path().rglob("*") if path.is_file()]
    return secret not in ended.out + ended.err and not any(secret.encode() in f for f in files)
