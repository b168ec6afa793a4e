"""Giving labels in a real browser."""

from playwright.sync_api import expect

from tests.studio import test_browser
from tests.studio.test_browser import cell, choose_column, loaded, press, visit
from tests.studio.test_label_feedback import INTENT, ROWS
from tests.support.studio import MODEL

browser, shared, studio = test_browser.browser, test_browser.shared, test_browser.studio


def test_labels_are_given_by_click_and_by_key(browser, studio):
    table = studio.table(ROWS)
    table.add(INTENT | {"model": MODEL})

    def given(row):
        return cell(page, table, "label", row).locator('[aria-pressed="true"]')

    with visit(browser, studio.url + table.page) as page:
        choose_column(page, "Labels")
        expect(page.get_by_label("Choices, one on each line")).to_have_value(
            "refund\nexchange\nother"
        )
        press(page, "Add column")
        expect(page.get_by_role("button", name="label", exact=True)).to_be_visible()
        cell(page, table, "label", 0).get_by_role("button", name="exchange").click()
        expect(given(0)).to_have_text("exchange")
        page.keyboard.press("3")
        expect(given(0)).to_have_text("other")

        press(page, "label")
        press(page, "Edit the choices")
        page.get_by_label("Choices, one on each line").fill(
            "\n".join([*"abcdefghi", "other", "<b>last</b>"])
        )
        press(page, "Save")
        cell(page, table, "label", 1).get_by_role("button", name="Choose…").click()
        page.locator("#panel").get_by_role("button", name="<b>last</b>").click()
        expect(given(1)).to_have_text("<b>last</b>")

        drawn = table("GET", "/review")["row"]
        press(page, "Review")
        loaded(page, "**/review")
        page.keyboard.press("9")
        expect(page.locator("#reviewed")).to_have_text("1 of 6 reviewed")
        assert table.numbers(filter=f"{table.column('label')}:equals:i") == [drawn]
