"""JUnit XML for CI: a suite for each version, and one for the verdicts."""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evalign.analysis.stored_tests import TestRun
from evalign.analysis.testing import RunSummary
from evalign.core.text import printable
from evalign.reports.testing import wording
from evalign.reports.testing.layout import Layout
from evalign.runs.testing.records import CaseRecord

_TAGS = {"passed": None, "aligned": "skipped", "failed": "failure", "error": "error"}
_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}
_NOT_XML = re.compile("[\ufffe\uffff]")


def junit_xml(run: TestRun, layout: Layout, *, verbose: bool = True) -> str:
    summary = run.summary
    root = Element("testsuites", name=_clean(summary.name))
    for name in summary.versions:
        if verbose:
            suite = _suite(root, name, (_case(summary, layout, case, name) for case in run.cases))
        else:
            suite = _suite(root, name, [_whole_version(summary, name)])
        if reused := wording.reuse_in(name, summary.versions[name]):
            SubElement(suite, "system-out").text = _clean(reused)
    if summary.comparisons:
        _suite(root, "verdicts", _verdicts(summary))
    _count(root)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _case(summary: RunSummary, layout: Layout, case: CaseRecord, name: str) -> Element:
    attempts = case.versions[name]
    reason = wording.explanation(attempts)
    element = _test(name, case.datapoint, _tag(summary, name, attempts.status), reason)
    element.set("file", _clean(str(case.path)))
    log = layout.log(name, case.datapoint, attempts.worst.repeat)
    at = attempts.worst.reused_from
    reused = f"\nReused: it was recorded {wording.moment(at)}." if at else ""
    SubElement(element, "system-out").text = _clean(f"Trace: {log}{reused}")
    return element


def _whole_version(summary: RunSummary, name: str) -> Element:
    version = summary.versions[name]
    counts = {
        "error": version.errors,
        "failed": version.failed,
        "aligned": version.aligned,
        "passed": version.passed,
    }
    worst = next(status for status, count in counts.items() if count)
    reason = ", ".join(f"{count:,} {status}" for status, count in counts.items() if count)
    return _test(name, "all cases", _tag(summary, name, worst), reason)


def _verdicts(summary: RunSummary) -> Iterable[Element]:
    for comparison in summary.comparisons:
        lines = [f"{what}: {found}" for what, found in wording.findings(summary, comparison)]
        yield _test(
            "verdicts",
            f"{comparison.other} is not shown to be worse than {comparison.base}",
            "failure" if comparison.verdict == "worse" else None,
            "\n".join([wording.headline(comparison), *lines]),
        )


def _tag(summary: RunSummary, name: str, status: str) -> str | None:
    """The base's failures do not decide the exit code, so they must not turn CI red either."""
    return _TAGS[status] and (_TAGS[status] if name in summary.deciding else "skipped")


def _test(suite: str, name: str, tag: str | None, reason: str) -> Element:
    element = Element("testcase", classname=_clean(suite), name=_clean(name))
    if tag:
        message = _clean(reason.partition("\n")[0])
        SubElement(element, tag, message=message).text = _clean(reason)
    return element


def _suite(root: Element, name: str, tests: Iterable[Element]) -> Element:
    suite = SubElement(root, "testsuite", name=_clean(name))
    suite.extend(list(tests))
    _count(suite)
    return suite


def _count(element: Element) -> None:
    element.set("tests", str(len(element.findall(".//testcase"))))
    for attribute, tag in _COUNTED.items():
        element.set(attribute, str(len(element.findall(f".//testcase/{tag}"))))


def _clean(text: str) -> str:
    return _NOT_XML.sub("\ufffd", printable(text))
