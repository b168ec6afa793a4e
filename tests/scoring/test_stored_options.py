"""The options of a run, as the store keeps them."""

import pytest

from evalign.store.runs import RunOptions, get_run, reopen_run
from evalign.store.schema import runs
from tests.support.rows import answers, write_csv

MODELS = {"default": "m", "base_url": "http://a", "api_key_env": "KEY", "named": {"m": {}}}


@pytest.fixture
def scored(store, cli, server):
    judge = ["--model=openai/scripted", f"--base-url={server.url}?key=s3cret"]
    assert cli("score", write_csv(answers(1)), "-e", "fluency", *judge).code == 0


def as_stored(store, options):
    with store.write() as connection:
        connection.execute(runs.update().values(options=options))
        return get_run(connection, 1)


def test_the_options_of_the_first_release_are_read(store, scored):
    run = as_stored(store, {"max_cost": 2, "force": True, "studio": True, "maybe_billed": 0.5})
    assert (run.options, run.options.interface) == (RunOptions(max_cost=2, force=True), "studio")
    assert (run.maybe_billed, run.is_queued) == (0.5, False)

    queue = {"concurrency": 4, "models": MODELS}
    run = as_stored(store, {"max_cost": None, "force": False, "queue": queue, "notes": ["Slow."]})
    assert run.options == RunOptions(
        model="m", base_url="http://a", api_key_env="KEY", named={"m": {}}, concurrency=4
    )
    assert (run.options.interface, run.is_queued, run.notes) == ("cli", True, ["Slow."])


def test_an_address_is_not_stored_and_the_studio_can_take_a_run_over(store, scored):
    with store.write() as connection:
        assert "s3cret" not in str(connection.execute(runs.select()).all())
        assert reopen_run(connection, get_run(connection, 1))
        assert get_run(connection, 1).options.interface == "studio"
