"""Lays out one version's alignment: nodes on the left, steps on the right, lines between."""

from dataclasses import dataclass

from evalign.cases.results import CaseResult
from evalign.cases.schema import TestCase
from evalign.core.text import counted, shorten
from evalign.reports.testing.wording import MARKS, node_text, pairings
from evalign.traces.steps import Trace

WIDTH = 56

_ROW = 28
_MIDDLE = 12
_ALL_STEPS_UP_TO = 12
_NAME_WIDTH = 80


@dataclass(frozen=True, slots=True)
class Box:
    tone: str
    mark: str
    text: str


@dataclass(frozen=True, slots=True)
class Line:
    tone: str
    path: str


@dataclass(frozen=True, slots=True)
class Drawing:
    nodes: list[Box]
    steps: list[Box]
    lines: list[Line]
    drawn: list[int]
    """The indexes of the steps that have a box of their own."""
    height: int
    width: int = WIDTH


def draw(case: TestCase, result: CaseResult, trace: Trace) -> Drawing:
    pairs = pairings(result)
    tones = {match.trace_idx: "failed" for match, matched in pairs if not matched}
    tones |= {match.trace_idx: "passed" for match, matched in pairs if matched}
    tones |= {p.trace_idx: "failed" for p in result.problems if p.trace_idx is not None}
    if trace.error and trace.steps:
        tones[len(trace.steps) - 1] = "error"
    steps, row_of = _step_boxes(trace, tones)

    node_tones = {miss.node_idx: "failed" for miss in result.misses}
    node_tones |= {match.node_idx: "passed" for match, matched in pairs if matched}
    nodes = []
    for position, node in enumerate(case.test_nodes):
        tone = node_tones.get(position, "plain")
        name = node_text(position, node.label, node.name)
        text = shorten(f"∥ {name}" if node.parallel else name, _NAME_WIDTH)
        nodes.append(Box(tone, MARKS.get(tone, ""), text))

    lines = [
        Line("passed" if matched else "failed", _curve(match.node_idx, row_of[match.trace_idx]))
        for match, matched in pairs
    ]
    return Drawing(nodes, steps, lines, list(row_of), max(len(nodes), len(steps)) * _ROW)


def _step_boxes(trace: Trace, tones: dict[int, str]) -> tuple[list[Box], dict[int, int]]:
    """In a long trace, fold each stretch of steps that nothing points at into one row."""
    count = len(trace.steps)
    kept = set(tones) if count > _ALL_STEPS_UP_TO and tones else set(range(_ALL_STEPS_UP_TO))
    kept |= {index + 1 for index in kept | {-1} if index + 2 in kept or index + 2 == count}
    boxes: list[Box] = []
    row_of: dict[int, int] = {}
    previous = -1
    for index in [*sorted(index for index in kept if index < count), count]:
        if folded := index - previous - 1:
            boxes.append(Box("gap", "", counted(folded, "other step")))
        if index < count:
            row_of[index] = len(boxes)
            name = shorten(trace.steps[index].name, _NAME_WIDTH)
            boxes.append(Box(tones.get(index, "plain"), str(index), name))
        previous = index
    return boxes, row_of


def _curve(node_row: int, step_row: int) -> str:
    start, end, half = node_row * _ROW + _MIDDLE, step_row * _ROW + _MIDDLE, WIDTH // 2
    return f"M0 {start}C{half} {start} {half} {end} {WIDTH} {end}"
