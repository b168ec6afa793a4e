"""A test run in the studio's list while it is under way."""

import json
import re
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from tests.scoring.test_git import commit
from tests.studio.test_browser import browser, visit
from tests.support.studio import running_studio
from tests.support.waiting import wait_until

__all__ = ["browser", "commit"]

AGENT = """
import time
def agent(number):
    time.sleep(0.2)
    yield {"name": "read", "output": number}
"""


def test_it_shows_progress_and_can_be_stopped(browser, commit):
    Path("slow.py").write_text(AGENT)
    Path("case.yaml").write_text("inputs: [1]\ntest_nodes: [{name: read}]")
    command = [sys.executable, "-m", "evalign", "test", "case.yaml", "--agent=v=slow.py:agent"]
    command += ["--repeats=300", "--concurrency=1", "--json"]
    with running_studio() as api, subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        wait_until(lambda: api("GET", "/projects"))
        wait_until(lambda: api("GET", "/projects/1/unfinished-test-runs"))
        assert api("GET", "/projects/1/test-runs") == []
        assert "no results yet" in api.refused(409, "GET", "/test-runs/1")["detail"]
        with visit(browser, f"{api.url}/projects/1/tests") as page:
            running = page.locator("#running-tests")
            expect(running).to_contain_text(re.compile(r"Running\s+[1-9]\d* of 300 runs"))
            expect(running).to_contain_text(f"topic/é {commit[:7]}")
            running.get_by_role("button", name="Stop").click()
            expect(page.locator("table.list")).to_contain_text(
                f"topic/é {commit[:7]}", timeout=20_000
            )
            expect(page.locator("table.list")).to_contain_text("Stopped")
            expect(running).to_have_count(0)
        stopped = json.loads(process.communicate()[0])["stopped"]
        assert (process.returncode, stopped["kind"]) == (3, "asked")


def test_the_run_bar_shows_the_commit(commit, scored):
    assert scored("GET", "/latest-run")["git"]["commit"] == commit
    assert f"topic/é <code>{commit[:7]}</code>" in scored.client.get(f"{scored.page}/progress").text
