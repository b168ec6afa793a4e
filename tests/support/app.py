"""A scripted app for API columns to call."""

import asyncio
import json
from pathlib import Path

from aiohttp import web

import evalign
from tests.support.model_server import approve
from tests.support.rows import write_csv

ROWS = [{"question": f"Question {n}?", "reference": "right"} for n in range(4)]


class App:
    """An app and a judge on one server."""

    def __init__(self, server):
        self.reply, self.judge_works, self.asked, self.hangs_on = "right", True, [], None
        self.judge = {"model": "openai/scripted", "base_url": server.url}
        self.column = {
            "name": "answer",
            "url": f"{server.url}/app",
            "body": {"q": "{{question}}"},
            "path": "a",
        }
        server.script = self.answer

    async def answer(self, body):
        if "q" not in body:
            return approve(body) if self.judge_works else web.json_response({}, status=401)
        self.asked.append(body["q"])
        while body["q"] == self.hangs_on:  # noqa: ASYNC110 - another thread sets it
            await asyncio.sleep(0.01)
        return web.json_response({"a": self.reply}, status=200 if self.reply else 404)

    def score(self, *evaluators, rows=ROWS, **options):
        self.asked.clear()
        config = {"columns": [self.column], "evaluators": ["exact_match"]}
        return evalign.score_sync(rows, evaluators, config=config, **self.judge, **options)

    def command(self, *more):
        Path("my app.yaml").write_text(json.dumps({"columns": [self.column]}))
        return ["score", write_csv(ROWS), "--config", "my app.yaml", "-e", "exact_match", *more]
