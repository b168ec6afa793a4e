"""Labelling and moving about in the grid and in review mode, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.studio import test_browser
from tests.studio.test_browser import cell, loaded, press, visit
from tests.support.studio import POLITE, rude_every_fourth

browser, shared, studio = test_browser.browser, test_browser.shared, test_browser.studio


@pytest.fixture
def table(studio):
    table = studio.table(rude_every_fourth(8))
    table.url = studio.url + table.page
    table.polite = table.add(POLITE)
    table.human = table("POST", "/review")["id"]
    return table


def labelled(table):
    return table.numbers(filter=f"{table.human}:filled")


def stop_the_clock(page):
    """The pause after a new row then lasts until the test ends it."""
    page.clock.install(time=0)
    page.clock.pause_at(60)


def test_a_double_click_or_a_repeated_key_labels_one_row(browser, table):
    with visit(browser, f"{table.url}/review") as page:
        stop_the_clock(page)
        count, good = page.locator("#reviewed"), page.get_by_role("button", name="Good")
        good.click()
        expect(count).to_have_text("1 of 8 reviewed")
        page.clock.run_for(450)
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)

        page.keyboard.down("0")
        expect(count).to_have_text("2 of 8 reviewed")
        page.clock.run_for(450)
        page.keyboard.down("0")
        page.keyboard.up("0")

        page.keyboard.press("1")
        expect(count).to_have_text("3 of 8 reviewed")
        for _ in range(4):
            page.clock.run_for(200)
            page.keyboard.press("1")
        expect(good).to_be_disabled()
        page.clock.run_for(450)
        expect(good).to_be_enabled()
    ups, downs = (table.numbers(filter=f"{table.human}:{side}") for side in ("up", "down"))
    assert (len(ups), len(downs)) == (2, 1)


def test_the_focus_goes_to_the_next_row_when_one_leaves_the_filter(browser, table):
    view = f"?filter={table.human}:empty&filter={table.column('answer')}:contains:Rude"
    with visit(browser, table.url + view) as page:
        stop_the_clock(page)
        cell(page, table, "human", 3).focus()
        page.keyboard.press("1")
        expect(cell(page, table, "human", 7)).to_be_focused()
        page.keyboard.press("1")
        page.clock.run_for(450)
        assert labelled(table) == [3]
        page.keyboard.press("0")
        expect(page.get_by_role("button", name="Show all rows")).to_be_focused()
    assert table.numbers(filter=f"{table.human}:down") == [7]


def test_a_stale_label_is_renewed_with_one_action(browser, table):
    comment, drawn = table.column("comment"), table("GET", "/review")["row"]
    other = (drawn + 1) % 8
    for row in (drawn, other):
        table("PUT", f"/columns/{comment}/labels/{row}", {"value": "Curt."})
        table("PUT", f"/columns/{table.human}/labels/{row}", {"value": 0})
        table.edit("answer", row, "Changed.")
    with visit(browser, table.url) as page:
        renewals = page.locator("#grid [data-renews]")
        cell(page, table, "comment", other).get_by_text("Still applies").click()
        expect(renewals).to_have_count(3)
        cell(page, table, "human", other).press("r")
        expect(renewals).to_have_count(2)
        cell(page, table, "human", drawn).press("Space")
        page.locator("#panel").get_by_text("Still applies").click()
        expect(renewals).to_have_count(1)
        press(page, "Review")
        loaded(page, "**/review")
        press(page, "Still applies")
        expect(page.get_by_text("an earlier text")).to_be_hidden()
    assert table.numbers(filter=f"{comment}:stale") == []
    assert table.numbers(filter=f"{table.human}:down") == sorted([drawn, other])


def test_back_and_the_links_keep_the_view(browser, table):
    table.run()
    second = table("POST", "/plain-columns", {"type": "thumbs", "name": "second"})["id"]
    for row in (3, 7):
        table("PUT", f"/columns/{second}/labels/{row}", {"value": 1})
    with visit(browser, table.url) as page:
        count = page.locator("#row-count")
        page.locator("#human").select_option(label="second")
        press(page, "2 fail")
        expect(count).to_have_text("2 of 8 rows")
        page.locator("#search").fill("answer 7")
        expect(count).to_have_text("1 of 8 rows")
        page.get_by_role("link", name="1 disagreement").click()
        expect(page.locator(".disagreement")).to_have_count(1)
        expect(page.locator(".narrowed")).to_contain_text("polite fails")
        page.go_back()
        loaded(page)
        expect(count).to_have_text("1 of 8 rows")
        page.go_back()
        expect(count).to_have_text("2 of 8 rows")
        expect(page.locator("#search")).to_have_value("")
        page.go_back()
        expect(count).to_have_text("8 rows")
        press(page, "Review")
        loaded(page, re.compile(f"/review\\?human={second}$"))


def test_a_filter_takes_a_percentage_and_explains_a_refusal(browser, shared):
    table = shared.table([{"share": share} for share in ("0,9", "85%", "0,1")])
    with visit(browser, shared.url + table.page, refusals=1) as page:
        press(page, "Filter")
        page.get_by_label("Condition").select_option("at_least")
        page.get_by_label("Value").fill("most")
        press(page, "Add filter")
        expect(page.locator("#filter-form")).to_contain_text("give a number, not 'most'")
        page.get_by_label("Value").fill("85%")
        press(page, "Add filter")
        expect(page.locator("#row-count")).to_have_text("2 of 3 rows")


def test_the_rated_column_is_chosen_before_reviewing(browser, shared):
    table = shared.table([{"question": "Why?", "old_reply": "So.", "new_reply": "Because."}])
    table("POST", "/review")
    with visit(browser, f"{shared.url}{table.page}/review") as page:
        press(page, "new_reply")
        expect(page.get_by_role("heading", name="Is “new_reply” good?")).to_be_visible()
        expect(page.locator(".judged")).to_contain_text("Because.")


def test_the_pages_fit_a_phone(browser, table):
    table.run()
    for position in range(7):
        table("PUT", f"/columns/{table.human}/review/{position}", {"value": 1})
    too_wide = """[...document.querySelectorAll("html, .bar, .review-body, .review-foot, aside")]
        .filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.tagName)"""
    with visit(browser, table.url) as page:
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate(too_wide) == []
        press(page, "Insights")
        expect(page.locator(".figures, .people")).to_be_visible()
        assert page.evaluate(too_wide) == []
        for part in ("review", "disagreements"):
            page.goto(f"{table.url}/{part}")
            assert page.evaluate(too_wide) == [], part


def test_undo_puts_back_the_stale_thumb_that_a_verdict_replaced(browser, shared):
    table = shared.table([{"answer": "Before.", "1": "A name that JavaScript moves forward."}])
    human = table("POST", "/review")["id"]
    table("PUT", f"/columns/{human}/review/0", {"value": 0})
    table.edit("answer", 0, "After.")
    before = table("GET", f"/columns/{human}/cells/0")
    with visit(browser, f"{shared.url}{table.page}/review") as page:
        for key, count in (("1", 1), ("z", 0)):
            page.keyboard.press(key)
            expect(page.locator("#reviewed")).to_have_text(f"{count} of 1 reviewed")
    assert table("GET", f"/columns/{human}/cells/0") == before
    table.edit("answer", 0, "Before.")
    assert table.numbers(filter=f"{human}:down") == [0]
