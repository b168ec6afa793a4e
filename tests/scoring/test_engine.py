"""What the engine does when the evaluation changes under it."""

import asyncio

import pytest

from evalign.runs.scoring.datasets import prepare_run
from evalign.runs.scoring.engine import ScoringEngine
from evalign.runs.scoring.job import open_job
from evalign.runs.service import finishing
from evalign.store.entries import write_entry
from evalign.store.evaluations import delete_evaluation, record_edit, update_column
from evalign.store.results import read_results, tally
from evalign.store.runs import RunOptions, ask_to_stop, get_run
from tests.support.model_server import approve
from tests.support.rows import answers


@pytest.fixture
def run_while(server, store):
    """Score some rows, applying `change(connection, run, plan)` once the first call is out."""

    async def score(change, rows=3, delay=0.0):
        options = {"model": "openai/scripted", "base_url": server.url, "concurrency": 1}
        async with open_job(answers(rows), "fluency", options) as ready:
            run, plan = prepare_run(store, ready.rows, ready.columns, RunOptions())

            async def script(body):
                if len(server.bodies) == 1:
                    await store.writing(change, run, plan)
                await asyncio.sleep(delay)
                return approve(body)

            server.script = script
            async with finishing(store, run):
                await ScoringEngine(store, run, plan, range(rows), ready.setup).compute(range(rows))
        return await store.reading(get_run, run.id), plan.stored[plan.columns[0]].id

    return score


async def test_a_result_for_text_that_was_edited_meanwhile_arrives_stale(run_while, store):
    def edit_second_row(connection, run, plan):
        revision = record_edit(connection, run.evaluation_id)
        write_entry(connection, plan.inputs[0].id, 1, revision, "Edited.")

    run, column_id = await run_while(edit_second_row)
    results = await store.reading(read_results, column_id, range(3))
    assert {row: result.stale for row, result in results.items()} == {0: False, 1: True, 2: False}
    assert (run.status, run.done, run.calls) == ("finished", 3, 3)


async def test_results_of_a_definition_that_was_edited_meanwhile_arrive_stale(run_while, store):
    def redefine(connection, run, plan):
        record_edit(connection, run.evaluation_id)
        update_column(connection, plan.stored[plan.columns[0]].id, fingerprint="another")

    _, column_id = await run_while(redefine)
    counted = await store.reading(tally, column_id)
    assert (counted.stale, counted.scored) == (3, 0)


async def test_a_stopped_run_keeps_every_call_that_it_made(run_while, store, server):
    run, column_id = await run_while(lambda c, run, plan: ask_to_stop(c, run.id), 500, delay=0.05)
    assert (run.status, run.stop_kind) == ("stopped", "asked")
    assert (await store.reading(tally, column_id)).scored == len(server.bodies) == run.done < 500


async def test_deleting_the_evaluation_ends_its_run(run_while, server):
    def delete(connection, run, plan):
        delete_evaluation(connection, run.evaluation_id)

    run, _ = await run_while(delete, 500, delay=0.05)
    assert run is None
    assert len(server.bodies) < 500
