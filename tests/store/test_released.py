import json
import sqlite3
from contextlib import closing

import pytest

from evalign.accounts.keys import unseal
from evalign.store.database import open_store
from evalign.store.engines import home_folder, make_home
from evalign.store.schema.connections import connections
from tests.store.write_released import MODEL_KEY, RELEASED, SECRET_KEY
from tests.support.studio import Api
from tests.support.team import Team


def part_like(then, now):
    """A later release may say more, but nothing else."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: part_like(then[key], now[key]) for key in then if key in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(part_like, then, now))
    return now


@pytest.mark.parametrize("version", sorted(path.stem for path in RELEASED.glob("*.sql")))
def test_a_released_store_opens_whole(version, monkeypatch):
    monkeypatch.setenv("EVALIGN_SECRET_KEY", SECRET_KEY)
    with closing(sqlite3.connect(make_home(home_folder()) / "evalign.db")) as database:
        database.executescript((RELEASED / f"{version}.sql").read_text(encoding="utf-8"))
    answers = json.loads((RELEASED / f"{version}.json").read_text(encoding="utf-8"))
    with open_store() as store:
        api = Api(Team(store).log_in("admin"))
        for path, then in answers.items():
            assert part_like(then, api("GET", path)) == then, path
        with store.read() as connection:
            sealed = connection.scalar(
                connections.select().with_only_columns(connections.c.sealed_key)
            )
        assert unseal(store.home, sealed, answers["/models"][0]["base_url"]) == MODEL_KEY
