"""Write a small store with something of every kind, and what the API says of it.

Run `python -m tests.store.write_released` once for each release that changes the format.
"""

import asyncio
import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import chdir, closing
from pathlib import Path

from aiohttp import web

import evalign
from evalign.runs.service import work_on
from evalign.store.database import open_store
from evalign.store.versions import known_versions
from tests.support.model_server import ModelServer, schema_of
from tests.support.studio import MODEL, POLITE, Api, Evaluation, fail_the_rude, rude_every_fourth
from tests.support.team import TRACE_ID, Team, agent_spans, export, ok

RELEASED = Path(__file__).with_name("released")
SECRET_KEY = "a key for the released test stores only"
MODEL_KEY = "the-scripted-servers-key"

_ROW_PATHS = ("", "/rows", "/latest-run", "/columns/3/cells/3", "/columns/3/cells/0")
READ_PATHS = (
    *("/projects", "/projects/1/members", "/projects/1/evaluations", "/users", "/hosts"),
    *("/models", "/evaluators", f"/projects/1/traces/{TRACE_ID}"),
    *(f"/evaluations/1{path}" for path in _ROW_PATHS),
    *("/evaluations/2", "/evaluations/2/rows", "/evaluations/2/columns/12/cells/1"),
    *("/test-runs/1", "/test-runs/1/cases", "/test-runs/1/cases/0"),
)


RAG_ROWS = [
    {"question": f"Is {name} open?", "answer": "Yes.", "contexts": [name], "reference": "It is."}
    for name in ("Zürich", "Oslo")
]


def answer(body):
    """Stand in for a judge, the RAG metrics' judge and an embedding model."""
    if "input" in body:
        return web.json_response({"data": [{"embedding": [1, len(t)]} for t in body["input"]]})
    wanted = (schema_of(body) or {}).get("properties", {})
    if "claims" in wanted:
        return {name: ["It is open."] if name == "claims" else "" for name in wanted}
    if "c1" in wanted:
        verdict = {"reason": "Said so.", "supported": True, "passages": [1], "partly": []}
        return {"c1": {name: verdict[name] for name in wanted["c1"]["properties"]}}
    return fail_the_rude(body)


def rag_evaluators():
    return ["faithfulness", {"use": "similarity", "model": "openai/text-embedding-3-small"}]


def run_from_python(server):
    rows = rude_every_fourth(4)
    evalign.score_sync(rows, ["fluency"], model=MODEL, base_url=server.url, name="replies")
    shutil.copytree(Path(__file__).parents[2] / "examples/tools", "tools")
    agents = {"old": "tools/agent.py:shop_assistant", "new": "tools/agent.py:hasty_assistant"}
    evalign.eval_sync("tools/cases", agents=agents, base_agent="old", silent=True)


def work_in_the_studio(store, server):
    team = Team(store)
    team.workspace.runner.launch = lambda run_id: asyncio.run(work_on(store, run_id))
    admin = team.join("admin", is_admin=True)
    team.join("viewer")
    api, table = Api(admin), Evaluation(admin, 1)
    api("POST", "/projects/1/members", {"name": "viewer", "role": "viewer"})
    api("POST", "/account/tokens", {"name": "script"})
    host = api("POST", "/hosts", {"address": "https://app.example"})
    api("POST", f"/hosts/{host['id']}/secrets", {"name": "APP_KEY", "value": "the-apps-key"})
    api.connect(server, key=MODEL_KEY, input_price=1, output_price=2)
    table.add({"name": "reply", "type": "prompt", "prompt": "{{question}}", "model": MODEL})
    table.add({**POLITE, "type": "boolean"}, save_globally=True)
    table.run()
    table.edit("answer", 0, "An edit, with a NUL \0 and an é.")
    thumbs = table("POST", "/review")["id"]
    for row, value in ((1, 1), (3, 0)):
        table("PUT", f"/columns/{thumbs}/labels/{row}", {"value": value})
    ok(admin.post("/v1/traces", json=export(*agent_spans(), **{"evalign.project": "Default"})))
    os.environ |= {
        "EVALIGN_PROJECT": "Search",
        "OPENAI_BASE_URL": server.url,
        "OPENAI_API_KEY": "-",
    }
    scored = evalign.score_sync(RAG_ROWS, rag_evaluators(), model=MODEL, name="search")
    assert not scored.errors
    return {path: api("GET", path) for path in READ_PATHS}


def main():
    os.environ["EVALIGN_SECRET_KEY"] = SECRET_KEY
    with tempfile.TemporaryDirectory() as folder, chdir(folder), ModelServer() as server:
        server.script = answer
        run_from_python(server)
        with open_store() as store:
            answers = work_in_the_studio(store, server)
        with closing(sqlite3.connect(store.location)) as database:
            dump = "\n".join(database.iterdump())
    for suffix, text in ((".sql", dump), (".json", json.dumps(answers))):
        path = RELEASED / (known_versions()[-1] + suffix)
        path.write_text(text.replace(folder, "/project") + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
