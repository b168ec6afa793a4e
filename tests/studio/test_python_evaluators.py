"""Python evaluators in the studio, which runs only the code that it was started with."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

import evalign
from tests.evaluators import test_python
from tests.studio import test_browser
from tests.studio.test_browser import cell, choose_column, press, start_run, visit
from tests.studio.test_columns_browser import open_menu
from tests.studio.test_labels import label
from tests.support.studio import Evaluation, running_studio

browser, files = test_browser.browser, test_python.files


def test_offered_functions_are_chosen_tried_and_run(browser, files):
    with running_studio(options=("--funcs", "checks.py")) as api:
        table = api.table(test_python.ROWS)
        with visit(browser, api.url + table.page) as page:
            for name, shown in (("short", "Fail"), ("first_word", "In"), ("length", "9")):
                choose_column(page, name)
                press(page, "Try on 3 rows")
                expect(page.locator("#tried .verdict").first).to_have_text(shown)
                press(page, "Add column")
                start_run(page)
                expect(cell(page, table, name, 0).locator(".verdict")).to_have_text(shown)
                table.ended()
            expect(page.get_by_role("region", name="length")).to_contain_text("6.5")
            open_menu(page, table, "length", "Edit")
            page.get_by_label("Passes when the value is").fill("< 5")
            press(page, "Save")
            start_run(page)
            expect(cell(page, table, "length", 1)).to_contain_text("Pass")
            table.ended()

        short = table.column("short")
        table("PUT", f"/columns/{short}", {"spec": {"use": "short", "name": "brief"}})
        assert [(c["passed"], c["stale"]) for c in table.cells(short)] == [(0, 0), (1, 0)]
        assert "Python" in api.client.get("/evaluators").text
        assert api.client.get("/evaluators/system/length").is_success
        Path("limits.py").write_text("MOST = 100\n")
        assert "restart" in table.run(cells="all")["message"]
    with running_studio(options=("--funcs", "checks.py")) as api:
        table = Evaluation(api.client, table.id)
        table.run()
        assert [each["passed"] for each in table.cells(short)] == [True, True]


@pytest.mark.parametrize("use", ["trap.py:f", "trap:f"])
def test_code_never_arrives_through_the_api(use, api, monkeypatch):
    Path("trap.py").write_text("open('imported', 'w').close()\ndef f(output): return True\n")
    monkeypatch.syspath_prepend(Path.cwd())
    table = api.table(test_python.ROWS)
    recorded = {"source": use, "scale": ["boolean", 0, 1, True, []], "pass": None}
    for spec in (
        {"use": use},
        {"use": use, "recorded": recorded},
        {"use": "f", "recorded": recorded},
    ):
        for path in ("/columns", "/trials"):
            assert "--funcs" in str(table.refused(422, "POST", path, {"spec": spec}))
        api.refused(422, "POST", "/evaluators", {"spec": spec})
    table.refused(422, "POST", "/columns", {"spec": {"use": "f", "recorded": {"scale": 1}}})
    assert not api.client.get(f"{table.page}/column-form", params={"use": use}).is_success
    assert not api.client.get(f"/evaluators/system/{use}").is_success
    assert not Path("imported").exists()


def test_results_are_read_without_their_code(api):
    def regex(output):
        return "." in output

    @evalign.evaluator(scale=(0, float("inf")), passes="< 5")
    def length(output):
        return len(output)

    def ratio(output):
        return len(output) / 4

    evalign.score_sync(test_python.ROWS, [regex, length, ratio, {"use": lambda output: output[0]}])
    table = Evaluation(api.client, 1)
    names = ("regex", "length", "ratio", "lambda")
    first = [table.cells(table.column(name))[0] for name in names]
    assert [(c["value"], c["passed"]) for c in first] == [(1, 1), (9, 0), (2.25, None), ("I", None)]
    assert [each["summary"]["scored"] for each in table("GET", "/insights")["evaluators"]] == [
        2
    ] * 4
    table("POST", "/plain-columns", {"type": "thumbs", "name": "human"})
    pages = [
        "",
        "/grid",
        "/insights",
        "/standings",
        *(f"/columns/{table.column(name)}/cells/0" for name in names),
    ]
    for path in pages:
        page = api.client.get(table.page + path)
        assert page.is_success, page.text
        assert "inf" not in page.text.split()
    exported = api.client.get(f"{table.prefix}/export", params={"format": "csv"}).text
    assert "0 to inf,lower is better,< 5" in exported
    assert "<locals>.ratio" in api.client.get(f"{table.prefix}/config").text
    why = str(table.refused(422, "POST", "/runs", {"cells": "all"}))
    assert "'regex' is scored by the Python evaluator regex" in why
    assert "not offered here" in why


OWN = """
import functools
import evalign

def within(output, most=100):
    return len(output) <= most

strict = functools.partial(within, most=5)

def opening(output):
    return output.split()[0]

class Has(evalign.Evaluator):
    word: str
    times: int = 1

    def evaluate(self, context):
        return context.inputs["output"].count(self.word) >= self.times
"""


def test_settings_labels_and_exported_configs_of_offered_code(browser):
    Path("own.py").write_text(OWN)
    with running_studio(options=("--funcs", "own.py")) as api:
        table = api.table(test_python.ROWS)
        with visit(browser, api.url + table.page) as page:
            choose_column(page, "has")
            page.get_by_label("word").fill("o")
            page.get_by_label("times").fill("two")
            press(page, "Add column")
            expect(page.get_by_text("Write times as JSON")).to_be_visible()
            page.get_by_label("times").fill("2")
            press(page, "Add column")
            start_run(page)
            expect(cell(page, table, "has", 1)).to_contain_text("Pass")
            table.ended()
            open_menu(page, table, "has", "Edit")
            expect(page.get_by_label("word")).to_have_value("o")
            page.get_by_label("times").fill("3")
            press(page, "Save")
            start_run(page)
            expect(cell(page, table, "has", 1)).to_contain_text("Fail")
            table.ended()

        table.add({"use": "strict"})
        table.add({"use": "opening"})
        table.run()
        for name, choices, accuracy in (("a", ["in", "soon"], 0.5), ("b", ["x", "y"], None)):
            column = table(
                "POST", "/plain-columns", {"type": "label", "name": name, "choices": choices}
            )
            for row in (0, 1):
                label(table, name, row, choices[0])
            found = table("GET", "/insights", human=column["id"])["evaluators"][2]["agreement"]
            assert (found and found["accuracy"]) == accuracy
        Path("c.yaml").write_text(api.client.get(f"{table.prefix}/config").text)
    found = evalign.score_sync(test_python.ROWS, config="c.yaml").evaluators
    assert (found["strict"].pass_rate, found["has"].pass_rate) == (0.5, 0)
