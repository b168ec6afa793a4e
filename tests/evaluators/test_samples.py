"""Each row of a prompt column is its own sample, and none is paid for twice."""

from itertools import count

import pytest

import evalign
from evalign.core.jsontext import digest
from tests.support.model_server import prompt_of
from tests.support.studio import MODEL
from tests.support.workers import Team

TOSS = {"type": "prompt", "name": "toss", "prompt": "Toss {{coin}}", "model": MODEL}
PICK = {"type": "prompt", "name": "coin", "prompt": "Pick for {{player}}", "model": MODEL}


@pytest.fixture
def score(server):
    numbers = count()
    server.script = lambda body: "a penny" if "Pick" in prompt_of(body) else f"#{next(numbers)}"

    def run(rows, *specs, how=evalign.score_sync):
        return how(rows, specs, model=MODEL, base_url=server.url)

    return run


def tosses(result):
    return [row["toss"] for row in result.rows()]


def test_equal_rows_get_their_own_replies_and_pay_once(score, server, database):
    rows = [{"coin": "a penny"}] * 40
    assert score(rows, TOSS, how=evalign.estimate_sync).to_dict()["estimate"]["calls"] == 40
    first = tosses(score(rows, TOSS))
    assert len(set(first)) == len(server.bodies) == 40

    more = [{"coin": "a dime"}, *rows, {"coin": "a penny"}]
    estimate = score(more, TOSS, how=evalign.estimate_sync).to_dict()["estimate"]
    assert (estimate["calls"], estimate["cached_calls"]) == (2, 40)
    second = tosses(score(more, TOSS))
    assert second[1:41] == first
    assert len(set(second)) == len(server.bodies) == 42


def test_rows_that_reach_one_request_through_generated_text_are_samples(score, server, database):
    rows = [{"player": name} for name in ("Ada", "Ben", "Cy", "Ada")]
    first = tosses(score(rows, PICK, TOSS))
    assert (len(set(first)), len(server.bodies)) == (4, 8)
    second = tosses(score([{"player": "Di"}, rows[2], rows[1], rows[0], rows[3]], PICK, TOSS))
    assert second[1:] == [first[2], first[1], first[0], first[3]]
    assert (len(set(second)), len(server.bodies)) == (5, 10)


@pytest.mark.parametrize("earlier", [[], [PICK]], ids=["from data", "from generated text"])
def test_columns_with_the_same_prompt_get_their_own_replies(earlier, score, server, database):
    rows = [{"player" if earlier else "coin": f"Number {n % 3}"} for n in range(6)]
    again = TOSS | {"name": "again", "prompt": "Toss {{it}}", "map": {"it": "coin"}}
    same = {"use": "exact_match", "map": {"output": "toss", "ground_truth": "again"}}
    specs, calls = [*earlier, TOSS, again, same], 6 * (2 + len(earlier))
    assert score(rows, *specs, how=evalign.estimate_sync).to_dict()["estimate"]["calls"] == calls
    for _ in range(2):
        assert score(rows, *specs).evaluators["exact_match"].pass_rate == 0
        assert len(server.bodies) == calls


def test_a_column_keeps_its_replies_when_an_equal_one_is_added(score, server):
    rows = [{"coin": "a penny"}] * 3
    first = tosses(score(rows, TOSS))
    both = score(rows, TOSS, TOSS | {"name": "again"})
    assert tosses(both) == first
    assert {row["again"] for row in both.rows()}.isdisjoint(first)
    assert len(server.bodies) == 6


def test_the_first_copy_keeps_the_cache_key_of_a_single_request(score, server, store):
    score([{"coin": "a penny"}] * 2, TOSS)
    released = digest(f"{server.url} scripted", "", "Toss a penny", None, (None, None, None), 0)
    with store.read() as connection:
        assert released in connection.exec_driver_sql("SELECT key FROM calls").scalars()


def test_equal_rows_share_the_reply_at_temperature_zero(score, server):
    score([{"coin": "a penny"}] * 5, TOSS | {"settings": {"temperature": 0}})
    assert len(server.bodies) == 1


def test_a_row_without_a_variable_is_not_applicable_down_the_chain(score, server):
    check = {"use": "regex", "params": {"pattern": "#"}, "map": {"output": "toss"}}
    rows = list(score([{"player": "Ada"}, {"player": None}], PICK, TOSS, check).rows())
    for name in ("coin", "toss", "regex"):
        assert [row[f"{name}.status"] for row in rows] == ["scored", "not_applicable"]
    assert len(server.bodies) == 2

    # This time the generated cells come from the store.
    result = score([{"player": "Ada"}, {"player": None}], PICK, TOSS, check)
    assert result.evaluators["regex"].pass_rate == 1


def test_workers_give_each_row_its_own_reply(score, server, postgres, monkeypatch):
    rows = [{"player": f"Player {n % 30}"} for n in range(150)]
    columns = [spec | {"model": "house"} for spec in (PICK, TOSS)]
    config = {"models": {"house": {"model": MODEL, "base_url": server.url}}, "columns": columns}
    with Team(postgres.new_database()) as team:
        monkeypatch.setenv("EVALIGN_DATABASE_URL", team.url)
        team.hire(2)
        queued = tosses(evalign.score_sync(rows, config=config, queue=True))
        assert (len(set(queued)), len(server.bodies)) == (150, 300)
        assert tosses(evalign.score_sync(rows, config=config, name="again")) == queued
        assert len(server.bodies) == 300
