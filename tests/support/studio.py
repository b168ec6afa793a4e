"""The studio's API as tests use it, in this process or against `evalign studio`."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

from evalign.core.jsontext import to_json
from evalign.studio.actors import LocalToken
from tests.support.model_server import prompt_of, schema_of
from tests.support.waiting import wait_until

MODEL = "openai/scripted"
POLITE = {"name": "polite", "prompt": "Is this polite? {{answer}}", "model": MODEL}


def rude_every_fourth(count):
    return [
        {"question": f"Question {n}?", "answer": f"{'Rude' if n % 4 == 3 else 'Kind'} answer {n}."}
        for n in range(count)
    ]


def fail_the_rude(body):
    rude = "Rude answer" in prompt_of(body)
    reason = "It is rude." if rude else "It is kind."
    if "verdict" in (schema_of(body) or {}).get("properties", {}):
        return {"reason": reason, "verdict": not rude}
    return {"reason": reason, "score": 1 if rude else 5}


class Api:
    """Calls that must succeed. `client` is there for those that must not."""

    def __init__(self, client, prefix="/api"):
        self.client, self.prefix = client, prefix

    def __call__(self, method, path="", body=None, **query):
        response = self.client.request(method, self.prefix + path, json=body, params=query)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def refused(self, status, method, path="", body=None, **query):
        response = self.client.request(method, self.prefix + path, json=body, params=query)
        assert response.status_code == status, response.text
        return response.json()

    def connect(self, server, **fields):
        model = {"provider": "openai", "model": "scripted", "base_url": server.url}
        return self("POST", "/models", model | fields)

    def upload(self, name, content):
        project = (self("GET", "/projects") or [self("POST", "/projects", {"name": "Shop"})])[0]
        path = f"/projects/{project['id']}"
        response = self.client.post(f"/api{path}/uploads", params={"name": name}, content=content)
        assert response.is_success, response.text
        return path, response.json()["id"]

    def table(self, rows, name="replies"):
        project, upload = self.upload(f"{name}.jsonl", "\n".join(map(to_json, rows)))
        made = self("POST", f"{project}/evaluations", {"upload_id": upload})
        return Evaluation(self.client, made["id"])


class Evaluation(Api):
    def __init__(self, client, evaluation_id):
        super().__init__(client, f"/api/evaluations/{evaluation_id}")
        self.id, self.page = evaluation_id, f"/evaluations/{evaluation_id}"

    def column(self, name):
        return next(each["id"] for each in self("GET")["columns"] if each["name"] == name)

    def add(self, spec, **more):
        return self("POST", "/columns", {"spec": spec, **more})["id"]

    def ended(self):
        def latest():
            run = self("GET", "/latest-run")
            return run if run["status"] in ("finished", "stopped") else None

        return wait_until(latest)

    def run(self, **request):
        self("POST", "/runs", request)
        return self.ended()

    def cells(self, column, **view):
        return [row["cells"][str(column)] for row in self("GET", "/rows", **view)["rows"]]

    def numbers(self, **view):
        return [row["number"] for row in self("GET", "/rows", **view)["rows"]]

    def edit(self, name, row, text):
        path = f"/columns/{self.column(name)}/cells/{row}"
        return self("PUT", path, {"text": text, "revision": self("GET", path)["revision"]})


_link_secrets = {}
"""Of the running studios that have no users, by port."""


def with_secret(url):
    """An address in a running studio, with the secret that lets a browser in."""
    url = httpx.URL(url)
    secret = _link_secrets.get(url.port)
    return str(url.copy_add_param("token", secret) if secret else url)


def token_header(home):
    return {"Authorization": f"Bearer {LocalToken(home).read()}"}


@contextmanager
def running_studio(env=None, options=(), opens_browser=False):
    """Yield the API of a real server, with `.url`, `.process` and `.log`.

    With no users, its client sends the token, and a browser first goes to `with_secret(url)`.
    """
    command = [sys.executable, "-m", "evalign", "studio", "--port", "0", *options]
    command += [] if opens_browser else ["--no-browser"]
    log = Path(f"studio-{time.monotonic_ns()}.log").resolve()
    with log.open("w") as errors, subprocess.Popen(command, stderr=errors, env=env) as process:

        def address():
            assert process.poll() is None, log.read_text()
            return re.search(r"http://[\d.]+:(\d+)(?:/\?token=(\w+))?[ ,]", log.read_text())

        try:
            port, secret = wait_until(address).groups()
            url, _link_secrets[int(port)] = f"http://127.0.0.1:{port}", secret
            home = Path((env or os.environ).get("EVALIGN_HOME", ".evalign"))
            headers = token_header(home) if secret else {}
            with httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as client:
                api = Api(client)
                api.url, api.process, api.log = url, process, log
                yield api
        finally:
            process.terminate()
    assert "Traceback" not in log.read_text(), log.read_text()
