"""How a run's ending looks in the browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.studio.test_browser import browser, shared, visit
from tests.support.app import ROWS, App
from tests.support.studio import POLITE, rude_every_fourth
from tests.support.waiting import wait_until

__all__ = ["browser", "shared"]


@pytest.fixture
def app(server):
    return App(server)


def open_run_dialog(page):
    page.get_by_role("button", name=re.compile("^Run")).first.click()
    return page.get_by_role("dialog")


def test_a_failed_rerun_is_reported_and_a_hanging_one_stops(browser, shared, app):
    table = shared.table(ROWS)
    table.add(app.column)
    table.run()
    app.reply = None
    with visit(browser, shared.url + table.page) as page:
        bar, dialog = page.locator(".run"), open_run_dialog(page)
        expect(dialog.locator(".figures")).to_contain_text(re.compile(r"API requests\s*4"))
        dialog.get_by_role("button", name="Start the run").click()
        expect(bar.locator("b")).to_have_text("Failed")
        page.reload()
        expect(bar).to_be_visible()
        expect(bar).to_contain_text(re.compile("4 failed cells keep their result.*404"))
        expect(page.locator(".run.finished")).to_have_count(0)
        expect(page.locator(".grid").get_by_text("right")).to_have_count(8)

        app.reply, app.hangs_on = "better", "Question 3?"
        open_run_dialog(page).get_by_label("Failed reruns").check()
        dialog.get_by_role("button", name="Start the run").click()
        wait_until(lambda: len(app.asked) == 12)
        bar.get_by_role("button", name="Stop").click()
        expect(bar).to_contain_text(re.compile(r"Stopped\s*3 of 4 cells"))

        app.reply, app.hangs_on = None, None
        bar.get_by_role("button", name="Resume").click()
        expect(bar).to_contain_text(re.compile(r"Ended with errors\s*4 cells · 1 failed"))


def test_run_the_rest_offers_the_stopped_runs_column_and_options(browser, shared, server):
    shared.connect(server, input_price=100, output_price=100)
    table = shared.table(rude_every_fourth(20))
    polite = table.add(POLITE | {"settings": {"max_tokens": 50}})
    table.run()
    table.add(POLITE | {"name": "other", "prompt": "Is this kind? {{answer}}"})
    stopped = table.run(cells="all", columns=[polite], force=True, max_cost=0.25)
    with visit(browser, shared.url + table.page) as page:
        page.get_by_role("button", name="Run the rest").click()
        dialog = page.get_by_role("dialog")
        expect(dialog).to_contain_text("Run the rest of polite")
        expect(dialog).to_contain_text(re.compile(rf"Model calls\s*{20 - stopped['done']}\s"))
        expect(dialog.get_by_label("Ask again")).to_be_checked()
        expect(dialog.get_by_label("Cost cap")).to_have_value("0.25")
        dialog.get_by_label("Cost cap").fill("5")
        dialog.get_by_role("button", name="Start the run").click()
        expect(page.locator(".run b")).to_have_text("Finished")
    assert len(server.bodies) == 40
