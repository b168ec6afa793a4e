"""Logging in, members and traces, in a real browser."""

import shutil

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.studio import running_studio
from tests.support.team import PASSWORD, agent_spans, export, ok


@pytest.fixture
def page():
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        page, errors = playwright.chromium.launch(executable_path=chromium).new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert errors == []


def press(page, name, role="button"):
    page.wait_for_selector("html[data-ready]")
    page.get_by_role(role, name=name, exact=role == "button").last.click()


def log_in(page, name, password=PASSWORD):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    press(page, "Log in")


def test_an_admin_shares_a_project_and_its_traces(page, cli, monkeypatch):
    monkeypatch.setenv("FIRST", PASSWORD)
    cli("user", "add", "root", "--password-env", "FIRST")
    with running_studio() as studio:
        page.goto(f"{studio.url}/users")
        log_in(page, "root", "not the password")
        expect(page.get_by_text("The name or the password is wrong.")).to_be_visible()
        log_in(page, "root")
        page.wait_for_url("**/users")
        page.get_by_label("Name", exact=True).fill("reader")
        page.get_by_label("First password").fill(PASSWORD)
        press(page, "Add user")
        expect(page.get_by_role("rowheader", name="reader")).to_be_visible()

        press(page, "Reset password")
        page.get_by_role("dialog").get_by_label("New password").fill("a second password")
        with page.expect_navigation():
            press(page, "Save")

        page.goto(f"{studio.url}/hosts")
        page.get_by_label("Host").fill("127.0.0.1")
        press(page, "Allow host")
        press(page, "Set a secret")
        page.get_by_label("Name").fill("APP_KEY")
        page.get_by_label("Value").fill("a-stored-value")
        press(page, "Save")
        expect(page.get_by_text("${APP_KEY}")).to_be_visible()

        page.goto(studio.url)
        press(page, "New project")
        page.get_by_label("Name").fill("Support")
        press(page, "Create")
        press(page, "Members", "link")
        page.get_by_label("User’s name").fill("reader")
        page.get_by_role("combobox", name="Role", exact=True).select_option("editor")
        press(page, "Add member")
        page.get_by_label("Role of reader").select_option("viewer")
        with page.expect_navigation():
            press(page, "Save")

        press(page, "Traces", "link")
        press(page, "My account", "link")
        page.get_by_label("Token name").fill("Shop")
        page.get_by_role("combobox", name="May").select_option(label="Only send traces to Support")
        press(page, "Make a token")
        secret = page.get_by_role("textbox", name="Token", exact=True).input_value()
        press(page, "Done")
        expect(page.get_by_role("rowheader", name="Shop")).to_be_visible()
        assert secret not in page.content()
        sent = export(*agent_spans(), *agent_spans("cd" * 16, "Is it wool?"))
        ok(
            httpx.post(
                f"{studio.url}/v1/traces",
                json=sent,
                timeout=60,
                headers={"Authorization": f"Bearer {secret}"},
            )
        )

        page.goto(f"{studio.url}/projects/1/traces?search=order+7%3F")
        press(page, "Open as a table")
        press(page, "Open")
        page.wait_for_url("**/evaluations/1")
        expect(page.get_by_text("Where is order 7?")).to_be_visible()
        expect(page.get_by_text("Is it wool?")).to_have_count(0)

        press(page, "Account of root")
        press(page, "Log out")
        page.wait_for_url("**/login")
        page.goto(f"{studio.url}/projects/1/traces")
        log_in(page, "reader", "a second password")
        expect(page.get_by_text("Is it wool?")).to_be_visible()
        expect(page.get_by_role("button", name="Open as a table")).to_have_count(0)
        page.get_by_role("row", name="Is it wool?").get_by_role("link").click()
        page.get_by_text("find_order").click()
        expect(page.get_by_text('"order": 7')).to_be_visible()
        press(page, "Draft a test case")
        with page.expect_download() as download:
            press(page, "Download", "link")
        assert "^find_order$" in download.value.path().read_text()
