"""The cases of a test run, drawn as HTML. The studio shares the macros and styles."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from jinja2 import Environment

from evalign.analysis.changes import CaseOverview
from evalign.analysis.stored_tests import CaseDetail, TestRun
from evalign.reports.html import TEMPLATES, html_environment
from evalign.reports.testing import wording
from evalign.reports.testing.panels import case_view

# Cases are drawn in order of urgency until this much is written; the rest get a row each.
_REPORT_BYTES = 8 << 20
_CASES_WITH_STEPS = 150
_NOTEBOOK_CASES = 20


@cache
def macros() -> Any:
    """The macros of macros.html, each a function that returns safe markup."""
    return _environment().get_template("macros.html").module


def drawn_cases(run: TestRun, *, in_notebook: bool) -> str:
    shown = run.by_urgency[: _NOTEBOOK_CASES if in_notebook else None]
    template = _environment().get_template("cases.html")
    cases = _drawn_cases(run, shown)
    with run.store:
        return template.render(
            summary=run.summary, cases=cases, shown=len(shown), in_notebook=in_notebook
        )


def _drawn_cases(run: TestRun, shown: list[CaseOverview]) -> Iterator[tuple[CaseOverview, str]]:
    records = [run.cases[overview.position] for overview in shown]
    traces = run.traces([(case, a.worst) for case in records for a in case.versions.values()])
    room = _REPORT_BYTES
    for rank, (overview, record) in enumerate(zip(shown, records, strict=True)):
        body = ""
        if room > 0:
            detail = CaseDetail(overview, record, {name: next(traces) for name in record.versions})
            body = macros().case(
                case_view(detail, "drawn" if rank < _CASES_WITH_STEPS else "brief")
            )
            room -= len(body)
        yield overview, body


@cache
def _environment() -> Environment:
    environment = html_environment(TEMPLATES)
    environment.globals["wording"] = wording
    return environment
