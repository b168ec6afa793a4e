import itertools
import sqlite3
from pathlib import Path

import pytest
from sqlalchemy import Boolean, Float, Integer, LargeBinary, select

from evalign.store import copying
from evalign.store.column_types import AnyText, Json
from evalign.store.database import open_store
from evalign.store.projects import project_named
from evalign.store.schema import metadata, projects
from tests.support.rows import answers, write_csv

AWKWARD = "tab\t line\r\n back\\slash \\N nul\0 half\ud83d é 漢"


@pytest.fixture
def target(postgres):
    return postgres.new_database()


def contents(url=None):
    with open_store(url) as store, store.read() as connection:
        return {
            table.name: sorted(map(repr, connection.execute(select(table))))
            for table in metadata.sorted_tables
        }


def fill_every_table():
    """Give each table one row, whatever tables there are."""
    values = [
        (AnyText, AWKWARD),
        (Json, {"b": [AWKWARD, 0.1], "a": None}),
        (Boolean, True),
        (Integer, 1),
        (Float, 0.1 + 0.2),
        (LargeBinary, bytes(range(256))),
        (object, "plain"),
    ]
    with open_store() as store, store.write() as connection:
        for table in metadata.sorted_tables:
            row = {
                column.name: next(value for kind, value in values if isinstance(column.type, kind))
                for column in table.columns
            }
            connection.execute(table.insert().values(row))


def test_every_table_arrives_as_it_was(cli, target):
    fill_every_table()
    done = cli("copy-store", target, "--json")
    assert done.json["rows"] == dict.fromkeys(metadata.tables, 1)
    assert contents(target) == contents()


def test_work_goes_on_where_it_was(cli, server, target, monkeypatch):
    command = ["score", write_csv(answers(30)), "-e", "fluency", *server.options, "--json"]
    before = cli(*command).json
    with open_store() as store, store.write() as connection:
        deleted = project_named(connection, "Deleted")
        connection.execute(projects.delete().filter_by(id=deleted))
    monkeypatch.setenv("EVALIGN_DATABASE_URL", target)
    assert cli("copy-store").code == 0

    after = cli(*command).json
    assert (after["evaluators"], after["reused"]) == (before["evaluators"], 30)
    assert cli(*command, "--limit", 10).json["usage"]["cached_calls"] == 10
    assert len(server.bodies) == 30
    with open_store() as store, store.write() as connection:
        assert project_named(connection, "New") == deleted + 1


def test_writes_during_the_copy_are_left_out(cli, target, monkeypatch):
    fill_every_table()
    before, copy_rows, names = contents(), copying._copy_rows, itertools.count()

    def copy_while_another_writes(*arguments):
        with open_store() as store, store.write() as connection:
            project_named(connection, f"Late {next(names)}")
        return copy_rows(*arguments)

    monkeypatch.setattr(copying, "_copy_rows", copy_while_another_writes)
    assert cli("copy-store", target).code == 0
    assert contents(target) == before


def test_a_failure_leaves_the_target_empty(cli, target):
    fill_every_table()
    with sqlite3.connect(".evalign/evalign.db") as connection:
        connection.execute("UPDATE results SET input_tokens = 'damaged'")
    done = cli("copy-store", target)
    assert done.code == 2
    assert "'results' could not be copied" in done.err
    assert not any(contents(target).values())


def test_a_target_with_data_is_refused(cli, target):
    fill_every_table()
    with open_store(target) as store, store.write() as connection:
        project_named(connection, "Theirs")
    before = contents(target)
    done = cli("copy-store", target)
    assert done.code == 2
    assert "already holds data" in done.err
    assert contents(target) == before


def test_it_says_where_the_secret_of_stored_keys_is(cli, target):
    fill_every_table()
    Path(".evalign/secret.key").write_text("hush" * 16)
    done = cli("copy-store", target)
    assert "secret.key" in done.err
    assert "EVALIGN_SECRET_KEY" in done.err
    assert "hush" not in done.out + done.err


def test_a_missing_store_or_a_wrong_address_is_named(cli, target):
    assert "There is no store at" in cli("copy-store", target).err
    assert not Path(".evalign").exists()
    assert "postgresql://USER" in cli("copy-store", "other.db").err
