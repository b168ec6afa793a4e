"""The embedded store is private, and a damaged one says so."""

import os
import stat
from pathlib import Path

import pytest

import evalign
from tests.support.rows import write_csv

ROWS = [{"answer": "a", "reference": "a"}] * 300


@pytest.fixture
def home(monkeypatch):
    """A folder that the user made, under the usual umask."""
    former = os.umask(0o022)
    Path("mine").mkdir()
    Path("mine/notes.txt").touch()
    monkeypatch.setenv("EVALIGN_HOME", "mine")
    yield Path("mine")
    os.umask(former)


def open_to_others(home):
    return {path.name for path in home.iterdir() if stat.S_IMODE(path.stat().st_mode) & 0o077}


def test_a_new_store_is_private_while_it_is_in_use(home):
    seen = []

    def look(done, total):
        seen.append(((home / "evalign.db-wal").exists(), open_to_others(home)))

    evalign.score_sync(ROWS, "exact_match", progress=look)
    assert seen[-1] == (True, {"notes.txt"})


def test_an_existing_store_is_made_private_and_the_users_files_are_left_alone(home):
    evalign.score_sync(ROWS, "exact_match")
    (home / "evalign.db").chmod(0o644)
    (home / "secret.key").touch()
    for name in ("uploads", "logs", "tests"):
        (home / name).mkdir()
    evalign.score_sync(ROWS, "exact_match")
    assert (open_to_others(home), stat.S_IMODE(home.stat().st_mode)) == ({"notes.txt"}, 0o755)


@pytest.mark.parametrize("intact", [0, 0.5])
def test_a_damaged_store_gets_its_own_remedy(home, cli, intact):
    command = ["score", write_csv(ROWS), "-e", "exact_match"]
    cli(*command)
    whole = (home / "evalign.db").read_bytes()
    damaged = whole[: int(len(whole) * intact)].ljust(len(whole), b"x")
    (home / "evalign.db").write_bytes(damaged)
    ran = cli(*command)
    assert ran.code in (2, 3)
    assert ("is damaged" in ran.err, "disk space" in ran.err) == (True, False)
    assert "Finished cells are kept" not in ran.err
    (home / "evalign.db").rename("damaged.db")
    assert cli(*command).code == 0
