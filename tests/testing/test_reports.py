from pathlib import Path
from xml.etree import ElementTree

import pytest

import evalign
from evalign.cases.results import CaseResult, Match
from evalign.reports.testing import html
from evalign.reports.testing.html import draw, mark_differences
from evalign.traces.steps import Step, Trace

HOSTILE = "=1+1 <script>alert(1)</script> [bold]|`x` ![](http://h/) \x1b[2J\x00\ud800"


def run(project, *names, **options):
    return evalign.eval_sync("cases", "out", project.agents(*names), silent=True, **options)


def outcomes(xml):
    return {
        (test.get("classname"), test.get("name")): [c.tag for c in test if c.tag != "system-out"]
        for test in ElementTree.fromstring(xml.encode()).iter("testcase")
    }


def test_junit_shows_each_status_and_never_passes_a_measurement(project):
    project.cases(2)
    project.case("c02", 2, "{func: eval, value: '0.5'}")
    xml = run(project, "slips", "crashes").to_junit()
    found = outcomes(xml)
    assert [found["slips", f"c0{n}"] for n in range(3)] == [[], ["failure"], ["skipped"]]
    assert found["crashes", "c01"] == ["error"]
    assert 'tests="7" failures="1" errors="1" skipped="2"' in xml
    assert "no limit" in xml


def test_junit_agrees_with_the_exit_code(project):
    project.cases(12)
    assert "<failure" not in run(project, "bad", "good", base_agent="bad").to_junit()
    project.measured_cases(12)
    found = outcomes(run(project, "good", "skewed", base_agent="good").to_junit())
    assert [suite for (suite, _), tags in found.items() if tags == ["failure"]] == ["verdicts"]


def test_summary_only_shows_no_case_anywhere(cli, project):
    project.case("secret-name", 1, "{func: eq, value: secret-value}")
    project.case("secret-too", 2)
    arguments = ("test", "cases", *project.options("good", "crashes"), "--summary-only")
    printed = cli(*arguments, "--html=a.html", "--junit=a.xml", "--markdown=a.md")
    result = run(project, "good", "crashes", verbose=False)
    shown = [printed.out, printed.err, cli(*arguments, "--json").out, result._repr_html_()]
    shown += [repr(result), *(Path(name).read_text() for name in ("a.html", "a.xml", "a.md"))]
    assert [text for text in shown if "secret" in text or "is down" in text] == []
    assert "50%" in printed.out
    with pytest.raises(evalign.InputError, match="verbose=False"):
        result.pprint("secret-name")


def test_an_agents_text_stays_text(project, capsys):
    project.write(
        "cases/a.yaml",
        """
        inputs: [1]
        test_nodes: [{name: '.*', conditions: [{func: contains, value: '1+1'}]}]
        """,
    )

    def raises(number):
        raise ValueError(HOSTILE)

    agents = {
        "<i>says": lambda number: iter([{"name": HOSTILE, "output": HOSTILE}]),
        "raises": raises,
    }
    result = evalign.eval_sync("cases", "out", agents)
    printed = capsys.readouterr().out
    assert "[bold]" in printed
    assert "\x1b[2J" not in printed
    for page in (result.to_html(), result._repr_html_()):
        assert "&lt;script&gt;alert" in page
        assert "<script>alert" not in page
        assert "<i>says" not in page
    assert outcomes(result.to_junit())["raises", "a"] == ["error"]
    row = next(line for line in result.to_markdown().splitlines() if "alert" in line)
    assert (row.count("|"), row.count("`")) == (5, 4)
    assert "'=1+1" in Path("out/run_details.csv").read_text()


def test_a_large_report_draws_the_urgent_cases_and_lists_the_rest(project, monkeypatch):
    project.cases(4)
    monkeypatch.setattr(html, "_REPORT_BYTES", 1)
    page = run(project, "good", "slips").to_html()
    assert (page.count("<details data-urgency"), page.count("Not drawn")) == (4, 3)
    assert page.index(">c01<") < page.index("No alignment") < page.index(">c00<")


def test_differing_words_are_marked():
    expected, actual = mark_differences("Refunds take five days.", "Refunds take ten days.")
    assert [text for text, marked in expected + actual if marked] == ["five", "ten"]
    assert "".join(text for text, _ in actual) == "Refunds take ten days."


def test_a_long_trace_is_folded_around_its_matches():
    case = evalign.validate_test_case("test_nodes: [{name: s}, {name: s}]")
    matches = [
        Match(
            node_label=str(node),
            node_idx=node,
            node_name="s",
            trace_idx=step,
            trace_name="s",
            distance=0,
            conditions=[],
        )
        for node, step in enumerate((40, 42))
    ]
    drawing = draw(case, CaseResult(status="passed", matches=matches), Trace("", [Step("s")] * 100))
    assert [box.mark or box.text for box in drawing.steps] == [
        *("40 other steps", "40", "41", "42", "57 other steps")
    ]
    assert [line.path.rpartition(" ")[2] for line in drawing.lines] == ["40", "96"]
