"""Writing the checks of a page as JUnit XML, for CI."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evalign.core.text import printable
from evalign.reports.page import CiCheck, Page

_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}
_NOT_XML = re.compile("[\ufffe\uffff]")


def page_junit(page: Page) -> str:
    root = Element("testsuites", name=_clean(page.title))
    for suite in page.checks():
        element = SubElement(root, "testsuite", name=_clean(suite.name))
        element.extend([_test_case(suite.name, check) for check in suite.checks])
        _add_output(element, suite.output)
        _count(element)
    _count(root)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _test_case(suite: str, check: CiCheck) -> Element:
    element = Element("testcase", classname=_clean(suite), name=_clean(check.name))
    if check.file:
        element.set("file", _clean(check.file))
    if check.problem:
        message = _clean(check.reason.partition("\n")[0])
        SubElement(element, check.problem, message=message).text = _clean(check.reason)
    _add_output(element, check.output)
    return element


def _add_output(element: Element, output: str) -> None:
    if output:
        SubElement(element, "system-out").text = _clean(output)


def _count(element: Element) -> None:
    element.set("tests", str(len(element.findall(".//testcase"))))
    for attribute, tag in _COUNTED.items():
        element.set(attribute, str(len(element.findall(f".//testcase/{tag}"))))


def _clean(text: str) -> str:
    return _NOT_XML.sub("\ufffd", printable(text))
