"""The cases of a test run as lines for a terminal."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from typing import Any

from evalign.analysis.changes import is_mismatch
from evalign.analysis.stored_tests import TestRun
from evalign.cases.results import ConditionResult, Match
from evalign.core.jsontext import to_json
from evalign.core.text import counted, shorten
from evalign.reports.page import Listing, StyledText, TerminalLine
from evalign.reports.testing import wording
from evalign.reports.testing.layout import Layout
from evalign.reports.testing.wording import has_value, pairings
from evalign.runs.testing.records import CaseRecord

Formatter = Callable[[Any], object]

_VALUE_WIDTH = 400


def format_value(value: object) -> str:
    return shorten(value if isinstance(value, str) and value else to_json(value), _VALUE_WIDTH)


def notable_cases(
    run: TestRun, layout: Layout, formatter: Formatter, most: int | None
) -> Iterator[TerminalLine]:
    """Show the cases that failed or changed, the most urgent first."""
    notable = [overview for overview in run.by_urgency if overview.urgency]
    # One error leads, since its cause (a bad key, say) often explains the whole run.
    erring = next(
        (o for o in notable if any(v.status == "error" for v in o.versions.values())), None
    )
    notable.sort(key=lambda overview: overview is not erring)
    for overview in notable[:most]:
        yield from case_lines(run, layout, run.cases[overview.position], formatter, whole=False)
    if most is not None and len(notable) > most:
        more = counted(len(notable) - most, "more case")
        yield [StyledText(f"{more} failed or changed. The HTML report has them all.\n", "muted")]


def case_lines(
    run: TestRun, layout: Layout, case: CaseRecord, formatter: Formatter, *, whole: bool
) -> Iterator[TerminalLine]:
    """Show one case. Without `whole`, leave out the conditions on which the versions agree."""
    yield [StyledText(case.datapoint, "strong")]
    changes = run.changes[case.datapoint]
    changed = {detail.node_label for change in changes.values() for detail in change.details}
    # With repeats, a node may have changed in other runs than the ones shown.
    always = set(case.case.labels) if whole else changed if run.summary.repeats > 1 else set()
    for heading, lines in _conditions(case, formatter, always):
        yield Listing([[heading]], indent=2)
        yield Listing(lines, indent=4)
    for name, attempts in case.versions.items():
        remarks: list[str] = [attempts.status]
        if (change := changes.get(name)) and change.score_change_type:
            remarks.append(change.score_change_type)
        if run.summary.repeats > 1 and attempts.aligned:
            remarks.append(wording.case_distance(attempts))
        status = f"{wording.MARKS[attempts.status]} {name} {', '.join(remarks)}"
        log = layout.log(name, case.datapoint, attempts.worst.repeat)
        yield ["  ", StyledText(status, attempts.status), "  ", StyledText(log, "muted")]
        if attempts.status in ("failed", "error"):
            yield Listing([[wording.explanation(attempts)]], indent=4)
    yield []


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
