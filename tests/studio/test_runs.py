import asyncio

import pytest
from aiohttp import web

from tests.support.model_server import approve, prompt_of
from tests.support.studio import POLITE, Evaluation, rude_every_fourth, running_studio
from tests.support.waiting import wait_until


async def slowly(body):
    await asyncio.sleep(0.05)
    return approve(body)


def test_failed_cells_are_run_again_alone(api, server):
    def refuse_the_rude(body):
        return web.Response(status=400) if "Rude" in prompt_of(body) else approve(body)

    server.script = refuse_the_rude
    api.connect(server)
    table = api.table(rude_every_fourth(8))
    polite = table.add(POLITE)
    table.run()
    assert table.numbers(filter=f"{polite}:error") == [3, 7]
    assert table("GET", "/insights")["evaluators"][0]["summary"]["scored"] == 6
    server.script = approve
    assert table.run(cells="failed")["usage"]["calls"] == 2
    table.refused(422, "POST", "/runs", {"cells": "missing"})
    assert table.run(cells="all")["usage"]["calls"] == 0
    assert table.run(cells="all", force=True, rows=[1, 2])["usage"]["calls"] == 2


def test_a_resumed_run_stays_within_its_cap(api, server):
    api.connect(server, input_price=100, output_price=100)
    table = api.table(rude_every_fourth(40))
    table.add(POLITE | {"settings": {"max_tokens": 50}})
    cap = table("POST", "/estimates", {})["totals"]["cost"] / 3
    assert not server.bodies
    run = table.run(max_cost=cap)
    assert (run["stop_kind"], 0 < run["done"] < 40) == ("cost_cap", True)
    table("POST", f"/runs/{run['id']}/resume")
    assert table.ended()["stop_kind"] == "cost_cap"
    assert table.ended()["usage"]["cost"] <= cap


def test_a_changed_model_is_told_before_it_outdates_cells(api, scored, server):
    judge = api.connect(server, name="judge")
    scored("PUT", f"/columns/{scored.polite}", {"spec": POLITE | {"model": "judge"}})
    form = {"provider": "openai", "model": "newer", "base_url": server.url}
    api("PUT", f"/models/{judge['id']}", form)
    forecast = scored("POST", "/estimates", {})
    assert (forecast["cells"], "has changed" in forecast["notes"][0]) == (12, True)
    assert scored.numbers(filter=f"{scored.polite}:stale") == []
    assert scored.run()["usage"]["calls"] == 12


@pytest.mark.usefixtures("database")
def test_a_run_stops_resumes_and_outlives_a_killed_server(server):
    server.script = slowly
    with running_studio() as api:
        api.connect(server, concurrency=2)
        table = api.table(rude_every_fourth(120))
        polite = table.add(POLITE)
        run = f"/runs/{table('POST', '/runs', {'cells': 'all', 'force': True})['id']}"
        table.refused(409, "POST", "/runs", {})
        wait_until(lambda: table("GET", run)["done"])
        table("POST", f"{run}/stop")
        stopped = table.ended()
        assert (stopped["stop_kind"], stopped["done"] < 120) == ("asked", True)
        table("POST", f"{run}/resume")
        wait_until(lambda: table("GET", run)["done"] > stopped["done"])
        api.process.kill()
    assert len(server.bodies) < 120
    with running_studio() as api:
        table = Evaluation(api.client, table.id)
        assert table.ended()["status"] == "finished"
        assert table("GET", "/rows", filter=f"{polite}:pass")["matching"] == 120
    assert len(server.bodies) == 120
