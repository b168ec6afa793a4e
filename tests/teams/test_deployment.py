"""The manual's backup and restore commands, run as they are printed."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from evalign.store.database import open_store
from evalign.store.queue_jobs import install_queue, is_installed
from tests.support.postgres import postgres_binaries
from tests.support.team import (
    Team,
    agent_spans,
    export,
    new_evaluation,
    new_project,
    ok,
    use_quick_hashes,
)

PAGE = Path(__file__).parents[2] / "docs/deployment.md"


def test_a_backup_restores_accounts_data_and_keys(database, server, request, monkeypatch):
    use_quick_hashes(monkeypatch)
    heading = "Embedded store" if database == "sqlite" else "PostgreSQL"
    section = PAGE.read_text(encoding="utf-8").partition(f"### {heading}")[2]
    backup, restore = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)[:2]
    if database == "postgresql":
        monkeypatch.setenv(
            "PATH", str(postgres_binaries().joinpath("pg_ctl").resolve().parent), prepend=os.pathsep
        )
        monkeypatch.setenv("EVALIGN_SECRET_KEY", "0123456789abcdef" * 4)
    with open_store() as store:
        if not store.is_embedded:
            install_queue(store)
        team = Team(store)
        root = team.join("root")
        project_id = new_project(root)
        evaluation_id = new_evaluation(root, project_id)
        ok(team.bearer(root, project_id=project_id).post("/v1/traces", json=export(*agent_spans())))
        model = {"provider": "openai", "model": "a", "base_url": server.url}
        ok(root.post("/api/models", json=model | {"key": "the-stored-key"}))
        subprocess.run(["sh", "-ec", backup], check=True)

    shutil.rmtree(".evalign")
    if database == "postgresql":
        monkeypatch.setenv(
            "EVALIGN_DATABASE_URL", request.getfixturevalue("postgres").new_database()
        )
    subprocess.run(["sh", "-ec", restore], check=True)
    with open_store() as store:
        root = Team(store).log_in("root")
        assert ok(root.get(f"/api/projects/{project_id}/traces"))["total"] == 1
        spec = {"use": "fluency", "model": "openai/a"}
        tried = ok(root.post(f"/api/evaluations/{evaluation_id}/trials", json={"spec": spec}))
        assert [row["outcome"]["value"] for row in tried["rows"]] == [4, 4]
        assert server.requests[0].headers["Authorization"] == "Bearer the-stored-key"
        assert new_project(root, "Next") == project_id + 1
        with store.read() as connection:
            assert store.is_embedded or is_installed(connection)
