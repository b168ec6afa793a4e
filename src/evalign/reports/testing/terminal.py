"""The printed report."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from textwrap import wrap
from typing import Any

from rich.console import Console
from rich.text import Text

from evalign.analysis.changes import is_mismatch
from evalign.analysis.stored_tests import TestRun
from evalign.analysis.testing import RunSummary
from evalign.cases.results import ConditionResult, Match
from evalign.core.jsontext import to_json
from evalign.core.text import counted, printable, shorten
from evalign.reports.terminal import console, table, text
from evalign.reports.testing import wording
from evalign.reports.testing.layout import Layout
from evalign.reports.testing.wording import has_value, pairings
from evalign.reports.wording import VERDICT_STYLES
from evalign.runs.testing.records import CaseRecord

Formatter = Callable[[Any], object]

_STATUS_STYLES = {"passed": "green", "aligned": "blue", "failed": "red", "error": "yellow"}
_CHANGES = {
    "improved": "Improved",
    "regressed": "Regressed",
    "changed": "Both ways",
    None: "Other steps",
}
_VALUE_WIDTH = 400
_LEAST_ROOM = 30


def format_value(value: object) -> str:
    return shorten(value if isinstance(value, str) and value else to_json(value), _VALUE_WIDTH)


def print_report(
    run: TestRun,
    layout: Layout,
    *,
    verbose: bool = True,
    most_cases: int | None = None,
    formatter: Formatter = format_value,
) -> None:
    """Print the cases first, so that the verdicts are what stays on the screen."""
    out = console()
    notable = [overview for overview in run.by_urgency if overview.urgency] if verbose else []
    # One error leads, since its cause (a bad key, say) often explains the whole run.
    erring = next(
        (o for o in notable if any(v.status == "error" for v in o.versions.values())), None
    )
    notable.sort(key=lambda overview: overview is not erring)
    for overview in notable[:most_cases]:
        _print_case(out, run, layout, run.cases[overview.position], formatter, whole=False)
    if most_cases is not None and len(notable) > most_cases:
        more = counted(len(notable) - most_cases, "more case")
        out.print(text(f"{more} failed or changed. The HTML report has them all.\n", "dim"))

    _print_statistics(out, run.summary)
    for comparison in run.summary.comparisons:
        lines = wording.findings(run.summary, comparison)
        if verbose:
            lines += _changed_cases(run, comparison.other, most_cases and most_cases + 2)
        out.print(text(wording.headline(comparison), VERDICT_STYLES[comparison.verdict]))
        _print_listing(out, lines, indent=2)
        out.print()
    for note in wording.notes(run.summary):
        out.print(text(note, "dim"))


def print_case(run: TestRun, layout: Layout, case: CaseRecord, formatter: Formatter) -> None:
    _print_case(console(), run, layout, case, formatter, whole=True)


def _print_statistics(out: Console, summary: RunSummary) -> None:
    out.print(Text.assemble(text(summary.name, "bold"), f": {wording.title(summary)}"))
    statistics, folders = wording.statistics(summary), wording.by_folder(summary)
    rows = statistics.rows[:1] + [[f"  {label}", *rates] for label, *rates in folders.rows]
    rows += statistics.rows[1:]
    if sum(max(map(len, column)) + 2 for column in zip(*rows, strict=True)) > out.width:
        rows = [[label, *map(_compact, cells)] for label, *cells in rows]
    built = table(statistics.headings, rows)
    built.padding = (0, 1, 0, 0)
    out.print(built, "")


def _compact(figure: str) -> str:
    """Shorten a figure's interval, for a narrow terminal."""
    value, bracket, interval = figure.partition(" (")
    return value + bracket + interval.replace("%", "").replace(" to ", "–")


def _changed_cases(run: TestRun, version: str, most: int | None) -> Iterator[tuple[str, str]]:
    by_kind: dict[str | None, list[str]] = defaultdict(list)
    for datapoint, changes in run.changes.items():
        if version in changes:
            by_kind[changes[version].score_change_type].append(datapoint)
    for kind, label in _CHANGES.items():
        if names := by_kind.get(kind):
            rest = f" and {len(names) - most:,} more" if most and len(names) > most else ""
            yield f"{label} ({len(names):,})", ", ".join(names[:most]) + rest


def _print_case(
    out: Console,
    run: TestRun,
    layout: Layout,
    case: CaseRecord,
    formatter: Formatter,
    *,
    whole: bool,
) -> None:
    out.print(text(case.datapoint, "bold"))
    changes = run.changes[case.datapoint]
    changed = {detail.node_label for change in changes.values() for detail in change.details}
    # With repeats, a node may have changed in other runs than the ones shown.
    always = set(case.case.labels) if whole else changed if run.summary.repeats > 1 else set()
    for heading, lines in _conditions(case, formatter, always):
        _print_listing(out, [[heading]], indent=2)
        _print_listing(out, lines, indent=4)
    for name, attempts in case.versions.items():
        attempt, change = attempts.worst, changes.get(name)
        remarks: list[str] = (
            [change.score_change_type] if change and change.score_change_type else []
        )
        if run.summary.repeats > 1 and attempts.aligned:
            remarks.append(wording.case_distance(attempts))
        status = f"{wording.MARKS[attempts.status]} {name} {', '.join([attempts.status, *remarks])}"
        log = layout.log(name, case.datapoint, attempt.repeat)
        line = ("  ", text(status, _STATUS_STYLES[attempts.status]), "  ", text(log, "dim"))
        out.print(Text.assemble(*line), soft_wrap=True)
        if attempts.status in ("failed", "error"):
            _print_listing(out, [[wording.explanation(attempts)]], indent=4)
    out.print()


def _conditions(
    case: CaseRecord, formatter: Formatter, always: Container[str | None]
) -> Iterator[tuple[str, list[Sequence[str]]]]:
    """Set the versions' values side by side: where they differ, and for the nodes `always`."""
    seen: dict[tuple[int, int], dict[str, tuple[Match, ConditionResult | None]]] = defaultdict(dict)
    for name, attempts in case.versions.items():
        for match, _ in pairings(attempts.worst.result):
            conditions: Sequence[ConditionResult | None] = match.conditions or [None]
            for position, condition in enumerate(conditions):
                seen[match.node_idx, position][name] = (match, condition)
    for _, versions in sorted(seen.items()):
        outcomes = {(m.trace_idx, c and c.distance) for m, c in versions.values()}
        match, condition = next(iter(versions.values()))
        alike = len(outcomes) == 1 and len(versions) == len(case.versions)
        if alike and match.node_label not in always:
            continue
        heading = wording.node_text(match.node_idx, match.node_label, match.node_name)
        lines: list[Sequence[str]] = [
            (name, f"step {m.trace_idx} {shorten(m.trace_name, 30)}", *_measured(c, formatter))
            for name, (m, c) in versions.items()
        ]
        if condition:
            heading += f": {wording.condition_text(condition)}"
            lines.insert(0, ("expected", "", "", str(formatter(condition.expected))))
        yield heading, lines


def _measured(condition: ConditionResult | None, formatter: Formatter) -> tuple[str, ...]:
    if condition is None:
        return ()
    distance = "mismatch" if is_mismatch(condition) else wording.condition_outcome(condition)
    return distance, str(formatter(condition.actual)) if has_value(condition) else ""


def _print_listing(out: Console, lines: Sequence[Sequence[str]], indent: int) -> None:
    """Print dim columns and a last one that wraps. A Rich table would pad each line to its end."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for *labels, value in lines:
        lead = " " * indent + "".join(
            f"{label:{width}}  " for label, width in zip(labels, widths, strict=False)
        )
        room = max(out.width - len(lead), _LEAST_ROOM)
        for paragraph in printable(value).splitlines() or [""]:
            for part in wrap(paragraph, room, break_on_hyphens=False) or [""]:
                out.print(Text.assemble(text(lead, "dim"), part), soft_wrap=True)
                lead = " " * len(lead)
