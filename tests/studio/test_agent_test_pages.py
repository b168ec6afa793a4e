"""The pages of agent tests, in the browser."""

import json
from pathlib import Path

from playwright.sync_api import expect

import evalign
from tests.studio.test_browser import browser, loaded, visit  # noqa: F401
from tests.support.studio import running_studio


def old(number):
    yield {"name": "answer", "output": 1}


def new(number):
    if number < 6:
        raise ConnectionError("the database is down")
    yield {"name": "answer", "output": 3 if number < 8 else 1}


def gap(out, expected):
    return abs(out - expected)


def test_errors_and_regressions_are_explained_and_the_filter_is_kept(browser):  # noqa: F811
    Path("cases").mkdir()
    node = {"name": "answer", "conditions": [{"func": "gap", "value": 0, "max_distance": 5}]}
    for number in range(10):
        case = {"inputs": [number], "test_nodes": [node]}
        Path(f"cases/c{number}.yaml").write_text(json.dumps(case))
    evalign.eval_sync("cases", "out", {"old": old, "new": new}, eval_funcs={"gap": gap})

    with running_studio() as api, visit(browser, f"{api.url}/projects/1/tests") as page:
        expect(page.locator(".chip", has_text="old")).to_contain_text("100%")
        with_errors = page.locator(".chip", has_text="new")
        expect(with_errors).to_contain_text("4 passed, 6 errors")
        expect(with_errors).not_to_contain_text("%")

        page.get_by_role("link", name="cases", exact=True).click()
        loaded(page, "**/test-runs/*")
        page.get_by_role("link", name="Regressed 2", exact=True).click()
        loaded(page, "**urgency=3*")
        expect(page.locator("tr", has_text="c6")).to_contain_text(
            "regressed: its distance from the expected values rose from 1"
        )
        page.get_by_role("link", name="c6").click()
        expect(page.get_by_text("further from the expected values than the base")).to_be_visible()
        page.get_by_role("link", name="Next case").click()
        expect(page.get_by_text("2 of 2", exact=True)).to_be_visible()
        expect(page.get_by_role("link", name="Next case")).to_have_count(0)
        page.get_by_role("link", name="cases", exact=True).click()
        expect(page.locator("#cases [aria-current]")).to_have_text("Regressed 2")
