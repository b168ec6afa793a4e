"""What a page shows of one case: a panel for each version."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from evalign.analysis.changes import VersionOverview, is_mismatch
from evalign.analysis.stored_tests import CaseDetail
from evalign.cases.results import ConditionResult, Match
from evalign.core.jsontext import to_json
from evalign.core.text import printable
from evalign.reports.testing import wording
from evalign.reports.testing.drawing import Drawing, draw
from evalign.reports.testing.wording import has_value, pairings
from evalign.traces.steps import Trace

Piece = tuple[str, bool]
"""Some text, and whether it is marked."""

_TOKEN = re.compile(r"\w+|\s+|.")
_LEAST_LIKENESS = 0.35


def mark_differences(expected: str, actual: str) -> tuple[list[Piece], list[Piece]]:
    """Split both texts into pieces. Unrelated texts stay unmarked: all marks would say nothing."""
    left, right = _TOKEN.findall(expected), _TOKEN.findall(actual)
    matcher = SequenceMatcher(str.isspace, left, right, autojunk=False)
    if expected == actual or matcher.ratio() < _LEAST_LIKENESS:
        return [(expected, False)], [(actual, False)]
    changes = matcher.get_opcodes()
    return (
        [("".join(left[a:b]), tag != "equal") for tag, a, b, _, _ in changes if a < b],
        [("".join(right[a:b]), tag != "equal") for tag, _, _, a, b in changes if a < b],
    )


Depth = Literal["brief", "drawn", "whole"]
"""Which steps' values are listed: none, those in the drawing, or all up to a limit."""

_TEXT_LIMITS: Mapping[Depth, int] = {"brief": 300, "drawn": 600, "whole": 4000}
_MOST_STEPS = 300
_NOT_A_LIKENESS = ("any", "eval", "regex", "json_schema", "subset")


@dataclass(frozen=True, slots=True)
class ConditionView:
    node: str
    test: str
    tone: str
    distance: str
    expected: list[Piece]
    actual: list[Piece]
    reason: str


@dataclass(frozen=True, slots=True)
class StepView:
    index: int
    name: str
    facts: str
    values: list[tuple[str, str]]


@dataclass(slots=True)
class Panel:
    names: list[str]
    """Versions that did exactly the same share a panel."""
    overview: VersionOverview
    distance: str
    explanation: str
    drawing: Drawing
    conditions: list[ConditionView]
    steps: list[StepView]
    step_count: int


@dataclass(frozen=True, slots=True)
class CaseView:
    inputs: list[str]
    panels: list[Panel]


def case_view(detail: CaseDetail, depth: Depth = "whole") -> CaseView:
    case, limit = detail.record.case, _TEXT_LIMITS[depth]
    panels: dict[str, Panel] = {}
    for name, attempts in detail.record.versions.items():
        trace, result, overview = detail.traces[name], attempts.worst.result, detail.overview
        explanation = wording.explanation(attempts)
        steps = [(step.name, step.input, step.output) for step in trace.steps]
        conduct = to_json([attempts.worst.result_id, overview.versions[name], explanation, steps])
        if conduct in panels:
            panels[conduct].names.append(name)
            continue
        drawing = draw(case, result, trace)
        listed = {"brief": (), "drawn": drawing.drawn, "whole": range(len(trace.steps))}[depth]
        panels[conduct] = Panel(
            [name],
            overview.versions[name],
            wording.case_distance(attempts),
            _text(explanation, limit * 4) if explanation else "",
            drawing,
            [
                _condition(match, condition, limit)
                for match, _ in pairings(result)
                for condition in match.conditions
            ],
            [_step(trace, index, limit) for index in listed[:_MOST_STEPS]],
            len(trace.steps),
        )
    return CaseView([_text(given, limit) for given in case.inputs], list(panels.values()))


def _condition(match: Match, condition: ConditionResult, limit: int) -> ConditionView:
    expected, actual = _text(condition.expected, limit), _text(condition.actual, limit)
    if expected == actual and type(condition.expected) is not type(condition.actual):
        # Without their quotes, "12" and 12 look alike.
        expected, actual = (
            _text(to_json(value), limit) for value in (condition.expected, condition.actual)
        )
    pieces = [(expected, False)], [(actual, False)]
    if condition.distance and condition.func not in _NOT_A_LIKENESS:
        pieces = mark_differences(expected, actual)
    same = expected == actual and condition.distance == 0
    tone = "failed" if is_mismatch(condition) else "passed"
    if condition.distance is None:
        tone = "plain"
    elif tone == "passed" and condition.distance > 0 and condition.max_distance is None:
        tone = "aligned"
    return ConditionView(
        wording.node_text(match.node_idx, match.node_label, match.node_name),
        wording.condition_text(condition),
        tone,
        wording.condition_outcome(condition),
        [] if same or (condition.expected is None and condition.func != "eq") else pieces[0],
        pieces[1] if has_value(condition) else [("(no value)", False)],
        _text(condition.reason, limit) if condition.reason else "",
    )


def _step(trace: Trace, index: int, limit: int) -> StepView:
    step = trace.steps[index]
    duration = "" if step.duration is None else f", {step.duration * 1000:,.0f} ms"
    parts = (("input", step.input), ("output", step.output), ("error", step.error))
    values = [(part, _text(value, limit)) for part, value in parts if value is not None]
    return StepView(index, _text(step.name, limit), step.kind + duration, values)


def _text(value: object, limit: int) -> str:
    whole = value if isinstance(value, str) and value else to_json(value)
    cut = f"… ({len(whole) - limit:,} more characters)" if len(whole) > limit else ""
    return printable(whole[:limit]) + cut
