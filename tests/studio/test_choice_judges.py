"""Label judges in the studio: the form in a real browser, and the grid through the API."""

import re

from tests.studio.test_columns_browser import spec_of
from tests.support.model_server import prompt_of
from tests.support.studio import MODEL

LABELS = ["10", "2", "Not sure", "apt: yes"]
ROWS = [{"input": f"Pick [{label}]."} for label in LABELS] + [{"input": "", "note": "blank"}]
KIND = {"name": "kind", "type": "choice", "prompt": "{{input}}", "choices": LABELS, "model": MODEL}


def pick(body):
    return {"reason": "As asked.", "label": re.search(r"Pick \[(.*)\]", prompt_of(body))[1]}


def test_labels_are_sorted_filtered_and_passed_without_another_call(api, server):
    server.script = pick
    api.connect(server)
    table = api.table(ROWS)
    kind = table.add(KIND)
    table.run()
    assert [(c["value"], c["passed"]) for c in table.cells(kind)] == [
        (label, None) for label in (*LABELS, None)
    ]
    assert table.numbers(sort=kind) == [1, 0, 3, 2, 4]
    assert table.numbers(filter=f"{kind}:equals:not_sure") == [2]
    assert table.numbers(filter=f"{kind}:equals:apt: yes") == [3]
    assert table.numbers(filter=f"{kind}:contains:SURE") == [2]
    for test in ("fail", "at_least:1"):
        table.refused(422, "GET", "/rows", filter=f"{kind}:{test}")

    table("PUT", f"/columns/{kind}", {"spec": spec_of(table, "kind") | {"pass": ["2"]}})
    assert [c["passed"] for c in table.cells(kind)] == [False, True, False, False, None]
    assert table.numbers(filter=f"{kind}:pass") == [1]
    assert table.numbers(filter=f"{kind}:fail") == [0, 2, 3]
    assert not any(each["stale"] for each in table.cells(kind))
    assert len(server.bodies) == len(LABELS)
