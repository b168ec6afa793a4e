"""The git commit and branch of the current folder."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

_MOST_SECONDS = 2

# For each CI service, the variable that holds its commit, and those that may hold its branch.
_CI_VARIABLES = {
    "GITHUB_SHA": ("GITHUB_HEAD_REF", "GITHUB_REF"),
    "CI_COMMIT_SHA": ("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_COMMIT_BRANCH"),
    "CIRCLE_SHA1": ("CIRCLE_BRANCH",),
    "BUILDKITE_COMMIT": ("BUILDKITE_BRANCH",),
    "BITBUCKET_COMMIT": ("BITBUCKET_BRANCH",),
    "BUILD_SOURCEVERSION": ("SYSTEM_PULLREQUEST_SOURCEBRANCH", "BUILD_SOURCEBRANCH"),
    "GIT_COMMIT": ("CHANGE_BRANCH", "BRANCH_NAME"),
}


@dataclass(frozen=True)
class GitState:
    commit: str
    branch: str | None
    """None on a detached head, unless a CI service says which branch that commit is from."""
    dirty: bool | None
    """Whether tracked files had uncommitted changes. None if git could not say in time."""


def read_git_state() -> GitState | None:
    """Return None outside a repository, before its first commit, and where git cannot read it."""
    try:
        here = Path.cwd()
        if not any((folder / ".git").exists() for folder in (here, *here.parents)):
            return None
        return _from_status() or _from_head()
    except (OSError, subprocess.SubprocessError):
        return None


def _from_status() -> GitState | None:
    """Learn everything from one process. It gives up in a tree that is too large to scan."""
    try:
        lines = _git("status", "--porcelain=v2", "--branch", "--no-ahead-behind", "-uno")
    except subprocess.TimeoutExpired:
        return None
    headers = dict(line[2:].split(" ", 1) for line in lines if line.startswith("# "))
    commit, branch = headers["branch.oid"], headers["branch.head"]
    if commit == "(initial)":
        return None
    branch_name = _branch_in_ci(commit) if branch == "(detached)" else branch
    return GitState(commit, branch_name, dirty=len(lines) > len(headers))


def _from_head() -> GitState:
    commit, branch = _git("rev-parse", "HEAD", "--abbrev-ref", "HEAD")
    return GitState(commit, _branch_in_ci(commit) if branch == "HEAD" else branch, dirty=None)


def _git(*arguments: str) -> list[str]:
    # Without the option, `status` takes a lock that can make the user's own git command fail.
    ended = subprocess.run(
        ["git", "--no-optional-locks", *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=True,
        timeout=_MOST_SECONDS,
    )
    return [line.decode(errors="replace") for line in ended.stdout.splitlines()]


def _branch_in_ci(commit: str) -> str | None:
    """Believe a CI service only about its own commit: a job may check out another as a baseline."""
    for commit_variable, branch_variables in _CI_VARIABLES.items():
        if os.environ.get(commit_variable) == commit:
            name = next(filter(None, map(os.environ.get, branch_variables)), "")
            name = name.removeprefix("refs/heads/")
            return name if name and not name.startswith("refs/") else None
    try:
        # A GitHub workflow may check out a pull request's own head in place of the trial merge.
        event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
        head = event["pull_request"]["head"]
        return str(head["ref"]) if head["sha"] == commit else None
    except (KeyError, OSError, TypeError, ValueError):
        return None
