"""From one trace's observations to its steps."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from evalign.core.jsontext import to_json
from evalign.core.text import NO_ANSWER
from evalign.traces.conversations import assistant_step, user_turns
from evalign.traces.messages import (
    Called,
    Said,
    ends_with_empty_reply,
    events_of,
    last_said,
    messages_in,
)
from evalign.traces.spans.dialects import observe, unflattened
from evalign.traces.spans.span import Observation, Span
from evalign.traces.spans.tool_calls import ToolRequest, join_calls
from evalign.traces.steps import Step, TimedStep, Trace

_EMPTY_TEXT = re.compile(r'"(?:content|text)": ?""')
_NEW_TASK = "New task:\n"


def traces_from_spans(spans: Iterable[Span]) -> list[Trace]:
    """Group spans into traces. They may come in any order, twice, or without their parents."""
    return traces_from((span.trace_id, observe(span)) for span in spans)


def traces_from(observations: Iterable[tuple[str, Observation]]) -> list[Trace]:
    by_trace: dict[str, dict[str, Observation]] = defaultdict(dict)
    for trace_id, seen in observations:
        by_trace[trace_id][seen.id] = seen
    return [_trace(trace_id, list(found.values())) for trace_id, found in by_trace.items()]


def timed_steps(observations: list[Observation]) -> list[TimedStep]:
    ordered = _without_doubles(_in_finishing_order(observations))
    if any(seen.kind in ("llm", "tool") for seen in ordered):
        ordered = [seen for seen in ordered if seen.kind != "transport"]
    unrun: dict[Observation, list[ToolRequest]] = defaultdict(list)
    for request in join_calls(ordered):
        unrun[request.asker].append(request)
    return [
        TimedStep(seen.start, seen.end, step)
        for seen in ordered
        for step in _steps(seen, unrun.get(seen, []))
    ]


def _trace(trace_id: str, observations: list[Observation]) -> Trace:
    trace = Trace(trace_id, [timed.step for timed in timed_steps(observations)])
    models = sorted((s for s in observations if s.kind == "llm"), key=lambda seen: seen.start)
    tools = sorted((s for s in observations if s.kind == "tool"), key=lambda seen: seen.start)
    # The question and answer are those of the widest span around all of the model's work or,
    # where no model was recorded, of the root or a span around all of the tools' work.
    around = [
        seen
        for seen in sorted(observations, key=lambda seen: seen.start - seen.end)
        if (_surrounds(seen, models) if models else not seen.parent_id or _surrounds(seen, tools))
    ]
    asked = [*(seen.input for seen in around), *(seen.prompt or None for seen in models)]
    asked += [seen.input for seen in models]
    trace.input = next((value for value in asked if value is not None), None)
    trace.input = last_said("user", messages_in(trace.input)) or trace.input
    trace.input = _task_in(trace.input, models) or trace.input
    # Of the conversations that hold the question, the longest has every turn of the user's.
    conversations = (user_turns(messages_in(value)) for value in asked)
    trace.turns = max(
        (turns for turns in conversations if turns and trace.input in turns), key=len, default=None
    )
    said = [step.output["content"] for step in reversed(trace.steps) if step.kind == "message"]
    answering = [seen for seen in around if _can_answer(seen)]
    answers = [*(seen.output for seen in answering), *said, *map(_bare_answer, models[-1:])]
    trace.output = next((value for value in answers if value is not None), None)
    trace.output = last_said("assistant", messages_in(trace.output)) or trace.output
    trace.error = next((s.error for s in observations if s.error and not s.parent_id), None)
    roots = [seen for seen in observations if not seen.parent_id]
    if trace.error and trace.output is None and not any(map(_can_answer, roots)):
        trace.output = NO_ANSWER
    return trace


def _task_in(question: object, models: list[Observation]) -> str | None:
    """smolagents puts the user's task inside prompts of its own, which mark where it is."""
    if not isinstance(question, str):
        return None
    said = (e.text for seen in models for e in events_of(seen.prompt) if isinstance(e, Said))
    tasks = (text.removeprefix(_NEW_TASK) for text in said if text.startswith(_NEW_TASK))
    return next((task for task in tasks if task in question), None)


def _can_answer(seen: Observation) -> bool:
    return not seen.makes_vectors and seen.kind != "retriever"


def _bare_answer(model: Observation) -> str | None:
    """An answer that makes no step of its own: plain text that is no message, or empty text."""
    if not model.reply:
        return model.output if isinstance(model.output, str) else None
    # A tracer that is told to keep no content records messages without their text.
    keeps_text = last_said("user", model.prompt) or _EMPTY_TEXT.search(to_json(model.reply))
    return "" if keeps_text and ends_with_empty_reply(model.reply) else None


def _surrounds(seen: Observation, work: list[Observation]) -> bool:
    if not work or seen.kind == work[0].kind:
        return False
    return seen.start <= work[0].start and seen.end >= work[-1].end


def _in_finishing_order(observations: list[Observation]) -> list[Observation]:
    """Sort by end. Clocks are coarse, so on a tie a child comes before its parent."""
    known = {seen.id for seen in observations}
    children: dict[str | None, list[Observation]] = defaultdict(list)
    for seen in sorted(observations, key=lambda seen: seen.start):
        children[seen.parent_id if seen.parent_id in known else None].append(seen)
    rank: dict[Observation, int] = {}
    pending = list(children[None])
    while pending:
        seen = pending.pop()
        rank[seen] = -len(rank)
        pending += children.pop(seen.id, ())
    return sorted(observations, key=lambda seen: (seen.end, rank.get(seen, 0)))


def _without_doubles(ordered: list[Observation]) -> list[Observation]:
    """Keep the inner record of a model or tool call that several layers have recorded."""
    by_id = {seen.id: seen for seen in ordered}
    inner: dict[Observation, list[Observation]] = defaultdict(list)
    kept = []
    for seen in ordered:
        same = inner.get(seen) or [seen]
        if seen in inner:
            _fill_in(same, seen)
        else:
            kept.append(seen)
        parent = by_id.get(seen.parent_id or "")
        if parent and parent is not seen and _is_same_call(parent, seen):
            if parent.end >= seen.end:
                inner[parent] += same
            elif seen not in inner:  # a streamed call can outlast its wrapper
                _fill_in([parent], kept.pop())
    return kept


def _is_same_call(outer: Observation, inner: Observation) -> bool:
    if outer.kind == inner.kind == "tool":
        inputs = (outer.input, inner.input)
        return outer.name == inner.name and (None in inputs or inputs[0] == inputs[1])
    return outer.kind == inner.kind == "llm"


def _fill_in(kept: list[Observation], other: Observation) -> None:
    for name in ("prompt", "reply", "input", "output", "call_id", "error"):
        if all(getattr(seen, name) in (None, []) for seen in kept):
            setattr(kept[-1], name, getattr(other, name))


def _steps(seen: Observation, unrun: list[ToolRequest]) -> Iterator[Step]:
    duration = round(max(seen.end - seen.start, 0) / 1e9, 6)
    kind = "step" if seen.kind == "transport" else seen.kind
    step = Step(seen.name, seen.output, seen.input, kind, duration, seen.error)
    if seen.details and kind != "tool":
        step.output = unflattened(seen.details)
    yield step
    if seen.prompt:
        step.input = {"messages": seen.prompt}
    if seen.reply:
        events = list(events_of(seen.reply))
        text = "\n".join(event.text for event in events if isinstance(event, Said))
        calls = [
            {"name": e.name, "arguments": e.arguments} for e in events if isinstance(e, Called)
        ]
        step.output = {"content": text, "tool_calls": calls}
        if text:
            yield assistant_step(text)
    for request in unrun:
        call, result = request.call, request.result
        output, error = (result.result, result.error) if result else (None, None)
        yield Step(call.name or "tool", output, call.arguments, "tool", error=error)
