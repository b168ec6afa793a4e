"""Each format draws the page of any command, and keeps users' text as text."""

from xml.etree import ElementTree

import pytest

import evalign
from evalign.reports.html import page_html
from evalign.reports.junit import page_junit
from evalign.reports.markdown import page_markdown

NAME = "<b>|*x* @team http://h/a \x1b[2J"


def compared():
    base, other = ({"id": [*range(60)], NAME: [n >= lost for n in range(60)]} for lost in (0, 50))
    return evalign.compare(base, other, column=NAME)


def scored():
    rows = [{"output": "a", "reference": "a", "topic": NAME}]
    return evalign.score_sync(rows, "exact_match", by="topic")


@pytest.mark.parametrize(
    ("make", "command", "failures"), [(compared, "compare", "1"), (scored, "score", "0")]
)
def test_every_format_draws_the_page(make, command, failures, capsys):
    result = make()
    page = result.page(200)
    markdown = page_markdown(page)
    assert markdown.startswith(f"<!-- evalign {command} -->\n")
    assert r"&lt;b&gt;\|\*x\* `@team` `http://h/a`" in markdown
    assert "&lt;b&gt;|*x*" in page_html(page)
    assert "<b>" not in page_html(page)
    suites = ElementTree.fromstring(page_junit(page).encode())
    assert (suites.get("tests"), suites.get("failures")) == ("1", failures)
    capsys.readouterr()
    result.show()
    printed = capsys.readouterr().out
    assert "<b>|*x*" in printed
    assert "\x1b" not in printed + markdown


def test_markdown_cuts_a_long_table_and_says_so():
    assert "These are the first 40 of 50." in page_markdown(compared().page(200))
