"""Every run records the commit and branch of its folder."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from evalign.core.git import GitState, read_git_state
from evalign.store.runs import get_run
from tests.support.rows import write_csv


def git(*arguments):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.check_output(["git", *identity, *arguments], text=True).strip()


@pytest.fixture
def commit(isolated, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("GIT", "CI_")):
            monkeypatch.delenv(name)
    git("init", "-q", "-b", "topic/é")
    assert read_git_state() is None
    Path("prompt.txt").write_text("Be brief.")
    git("add", ".")
    git("commit", "-qm", "First")
    return git("rev-parse", "HEAD")


def test_only_changes_to_tracked_files_make_a_tree_dirty(commit, monkeypatch):
    Path("results").mkdir()
    Path("results/out.csv").touch()
    assert read_git_state() == GitState(commit, "topic/é", dirty=False)
    Path("prompt.txt").write_text("Be thorough.")
    monkeypatch.chdir("results")
    assert read_git_state() == GitState(commit, "topic/é", dirty=True)


@pytest.mark.parametrize(
    ("variables", "branch"),
    [
        ({}, None),
        ({"GITHUB_SHA": "HEAD", "GITHUB_HEAD_REF": "", "GITHUB_REF": "refs/heads/main"}, "main"),
        (
            {"GITHUB_SHA": "HEAD", "GITHUB_HEAD_REF": "fix", "GITHUB_REF": "refs/pull/1/merge"},
            "fix",
        ),
        ({"GITHUB_SHA": "HEAD", "GITHUB_REF": "refs/tags/v1"}, None),
        ({"GITHUB_SHA": "another", "GITHUB_HEAD_REF": "fix"}, None),
        ({"GITHUB_SHA": "another", "GITHUB_EVENT_PATH": "event.json"}, "fix"),
        ({"CI_COMMIT_SHA": "HEAD", "CI_COMMIT_BRANCH": "main"}, "main"),
    ],
)
def test_a_detached_head_takes_the_branch_of_ci(commit, monkeypatch, variables, branch):
    git("checkout", "-q", "--detach")
    event = {"pull_request": {"head": {"sha": commit, "ref": "fix"}}}
    Path("event.json").write_text(json.dumps(event))
    for name, value in variables.items():
        monkeypatch.setenv(name, value.replace("HEAD", commit))
    assert read_git_state() == GitState(commit, branch, dirty=False)


def test_there_is_none_without_a_repository_or_without_git(commit, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setenv("PATH", "")
        assert read_git_state() is None
    Path(".git").rename("moved")
    assert read_git_state() is None


def test_both_commands_report_and_store_it(commit, store, cli):
    Path("case.yaml").write_text("inputs: [1]\ntest_nodes: []")
    Path("echo.py").write_text("def agent(number):\n    yield {'name': 'a', 'output': number}")
    data = write_csv([{"answer": "a", "reference": "a"}])
    expected = {"commit": commit, "branch": "topic/é", "dirty": False}
    assert cli("score", data, "-e", "exact_match", "--json").json["git"] == expected
    assert cli("test", "case.yaml", "--agent=v=echo.py:agent", "--json").json["git"] == expected
    with store.read() as connection:
        options = get_run(connection, 1).options
    assert (options.git, options.interface) == (GitState(**expected), "cli")
