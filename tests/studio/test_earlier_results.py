"""Figures and exports say what they rest on."""

import json

from aiohttp import web

from evalign.core.text import NO_ANSWER
from tests.support.studio import MODEL, POLITE, rude_every_fourth


def test_results_kept_after_a_failed_rerun_are_marked_everywhere(api, server):
    api.connect(server)
    base, table = (api.table(rude_every_fourth(3), name) for name in "xy")
    for each in (base, table):
        reply = each.add({"type": "prompt", "name": "r", "prompt": "{{answer}}", "model": MODEL})
        each.add(POLITE | {"prompt": "Polite? {{r}}"})
        each.run()
    server.script = lambda body: web.Response(status=400)
    table.run(cells="all", force=True, columns=[reply], rows=[0, 1])

    note = "2 results of 'r' are from an earlier run, because the latest one failed."
    assert table("GET", "/insights")["evaluators"][0]["notes"] == [note]
    assert table("GET", "/insights", q="Question 2")["evaluators"][0]["notes"] == []
    assert "are from an earlier run" in api.client.get(f"{table.page}/insights").text
    assert f"In y, {note}" in table("GET", "/comparison", base=base.id)["notes"]
    lines = api.client.get(f"{table.prefix}/export?format=jsonl").text.splitlines()
    marked = ["[From an earlier run." in json.loads(line)["r.reason"] for line in lines]
    assert marked == [True, True, False]


def test_a_comparison_names_the_columns_of_prompts_with_different_variables(api, server):
    api.connect(server)
    rows = [{"old_reply": f"Old {n}.", "new_reply": f"New {n}."} for n in range(3)]
    base, other = (api.table(rows, name) for name in "xy")
    for table, prompt in ((base, "Polite? {{old_reply}}"), (other, "Polite? {{new_reply}}")):
        table.add(POLITE | {"prompt": prompt})
        table.run()
    notes = other("GET", "/comparison", base=base.id)["notes"]
    assert "'polite' reads 'old_reply' in x, but 'new_reply' in y." in notes


def test_the_corrected_rate_leaves_out_the_rows_that_review_mode_never_draws(api, server):
    api.connect(server)
    table = api.table([{"output": f"Kind {n}." if n < 3 else NO_ANSWER} for n in range(8)])
    table.add(POLITE)
    table.run()
    human, step = table("POST", "/review")["id"], table("GET", "/review")
    table("PUT", f"/columns/{human}/review/{step['position']}", {"value": 1})
    assert table("GET", "/insights")["evaluators"][0]["corrected"]["total"] == 3
