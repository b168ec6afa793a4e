"""A summary in Markdown that fits a pull request's comment."""

import re

from evalign.analysis.changes import CaseOverview, VersionOverview
from evalign.analysis.stored_tests import TestRun
from evalign.core.text import counted, printable, shorten
from evalign.reports.testing import wording
from evalign.reports.testing.wording import Grid

MARKER = "<!-- evalign test -->"
"""Lets a CI job find its earlier comment and replace it."""

_MOST_CASES = 40
_MOST_FOLDERS = 40
_SPECIAL = re.compile(r"[\\`*_\[\]|~$!]")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_VERDICT_MARKS = {"better": "✅", "worse": "❌", "cannot_tell": "➖"}


def markdown_report(run: TestRun, *, verbose: bool = True) -> str:
    summary = run.summary
    blocks = [MARKER, f"## Evalign: {_code(summary.name)}, {wording.title(summary)}"]
    for comparison in summary.comparisons:
        mark = _VERDICT_MARKS[comparison.verdict]
        blocks.append(f"{mark} **{_plain(wording.headline(comparison))}**")
        findings = wording.findings(summary, comparison)
        blocks.append("\n".join(f"- {what}. {_plain(found)}" for what, found in findings))
    blocks.append(_table(wording.statistics(summary)))
    if 0 < len((folders := wording.by_folder(summary)).rows) <= _MOST_FOLDERS:
        blocks.append(_table(folders))
    if verbose and (notable := [overview for overview in run.by_urgency if overview.urgency]):
        blocks += _cases(run, notable)
    blocks += [f"<sub>{_plain(note)}</sub>" for note in wording.notes(summary)]
    return "\n\n".join(blocks) + "\n"


def _cases(run: TestRun, notable: list[CaseOverview]) -> list[str]:
    rows = [
        [
            _code(overview.datapoint),
            *map(_outcome, overview.versions.values()),
            _code(_reason(run, overview)),
        ]
        for overview in notable[:_MOST_CASES]
    ]
    shown = f", the first {_MOST_CASES}" if len(notable) > _MOST_CASES else ""
    return [
        f"<details><summary>{counted(len(notable), 'case')} failed or changed{shown}</summary>",
        _lines(["Case", *map(_plain, run.summary.versions), "Why"], rows),
        "</details>",
    ]


def _outcome(version: VersionOverview) -> str:
    remarks = [version.status, wording.change_text(version), version.flaky and "flaky"]
    return f"{wording.MARKS[version.status]} {', '.join(str(r) for r in remarks if r)}"


def _reason(run: TestRun, overview: CaseOverview) -> str:
    for name in run.summary.deciding:
        attempts = run.cases[overview.position].versions[name]
        if attempts.status in ("failed", "error"):
            return f"{name}: {wording.explanation(attempts)}"
    return ""


def _table(grid: Grid) -> str:
    return _lines([*map(_plain, grid.headings)], [[*map(_plain, row)] for row in grid.rows])


def _lines(headings: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))


def _plain(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", " ".join(printable(text).split())).translate(_ENTITIES)


def _code(text: str) -> str:
    """Inside a code span, an agent's words cannot become a link, an image or a mention."""
    line = printable(shorten(text, 300)).replace("`", "'").replace("|", "¦")
    return f"`{line}`" if line else ""
