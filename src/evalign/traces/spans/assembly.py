"""Turning the spans of one trace into its steps.

A tool call that a model asked for is joined with the span in which it ran, so that it appears once.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from evalign.core.jsontext import as_text, to_json
from evalign.core.text import NO_ANSWER
from evalign.traces.messages import (
    Called,
    Returned,
    Said,
    as_tool_message,
    assistant_step,
    ends_with_empty_reply,
    events_of,
    last_said,
    messages_in,
    tool_result,
    user_turns,
)
from evalign.traces.spans.dialects import observe, unflattened
from evalign.traces.spans.span import Observation, Span
from evalign.traces.steps import Step, TimedStep, Trace

# smolagents hands a result back to the model as a user's message, after one that names the call.
_OBSERVATION = re.compile(r"(?:Call id: (\S+)\n)?Observation:\n(.*)", re.DOTALL)
_EMPTY_TEXT = re.compile(r'"(?:content|text)": ?""')
_NEW_TASK = "New task:\n"


@dataclass(slots=True)
class ToolRequest:
    asker: Observation
    call: Called
    result: Returned | None = None
    ran_as: Observation | None = None


def join_calls(observations: list[Observation]) -> list[ToolRequest]:
    """Complete each tool's observation from the model's messages; return the calls with none."""
    runs: dict[str, list[Observation]] = defaultdict(list)
    for seen in sorted(observations, key=lambda seen: seen.start):
        if seen.kind in ("tool", "step"):
            _unwrap(seen)
            runs[seen.name].append(seen)
    requests = _requests([seen for seen in observations if seen.kind == "llm"])
    for fits in _FROM_SURE_TO_LIKELY:
        for request in requests:
            if request.ran_as is None:
                candidates = runs[request.call.name]
                found = next((seen for seen in candidates if fits(request, seen)), None)
                if found:
                    candidates.remove(found)
                    _complete(found, request)
    _name_lone_arguments(observations)
    return [request for request in requests if request.ran_as is None]


def _name_lone_arguments(observations: list[Observation]) -> None:
    """Where no model's span has the call, look for it in the state given to the tool's caller."""
    by_id = {seen.id: seen for seen in observations}
    for seen in observations:
        caller = by_id.get(seen.parent_id or "")
        if caller and seen.call_id and not isinstance(seen.input, dict):
            for event in events_of(messages_in(caller.input)):
                if isinstance(event, Called) and event.id == seen.call_id:
                    seen.input = event.arguments


def _unwrap(seen: Observation) -> None:
    if message := as_tool_message(seen.output):
        if seen.kind == "tool" or message.name == seen.name:
            seen.kind, seen.output = "tool", message.result
            seen.call_id, seen.error = seen.call_id or message.id, seen.error or message.error
    elif seen.kind == "tool":
        seen.output = tool_result(seen.output)


def _requests(model_calls: list[Observation]) -> list[ToolRequest]:
    requests: list[ToolRequest] = []
    unanswered: list[ToolRequest] = []
    for seen in model_calls:
        if unanswered:
            _answer(unanswered, seen.prompt)
        for event in events_of(seen.reply):
            if isinstance(event, Called):
                requests.append(ToolRequest(seen, event))
                unanswered.append(requests[-1])
        _answer(unanswered, seen.reply)
    return requests


def _answer(unanswered: list[ToolRequest], messages: list[Any]) -> None:
    """Give waiting calls their results. The latest come first, because ids may be reused."""
    events = list(events_of(messages))
    for before, event in reversed(list(zip([None, *events], events, strict=False))):
        if isinstance(event, Said) and (written := _OBSERVATION.match(event.text)):
            named = written[1] or (before.text if isinstance(before, Said) else "")
            call_ids = (request.call.id for request in unanswered)
            if call_id := next((found for found in call_ids if found and found in named), None):
                event = Returned(call_id, None, tool_result(written[2]))
        if isinstance(event, Returned):
            for index in reversed(range(len(unanswered))):
                call = unanswered[index].call
                if event.id == call.id if event.id else event.name in (None, call.name):
                    unanswered.pop(index).result = event
                    break


def _complete(seen: Observation, request: ToolRequest) -> None:
    request.ran_as, seen.kind = seen, "tool"
    if not isinstance(seen.input, dict):  # LangChain keeps a lone argument without its name
        seen.input = request.call.arguments
    if seen.output is None and request.result and not seen.error:
        seen.output, seen.error = request.result.result, request.result.error


def _same_id(request: ToolRequest, seen: Observation) -> bool:
    return bool(seen.call_id) and seen.call_id == request.call.id


def _follows(request: ToolRequest, seen: Observation) -> bool:
    return seen.start >= request.asker.start


def _same_arguments(request: ToolRequest, seen: Observation) -> bool:
    asked = request.call.arguments
    lone = [as_text(value) for value in asked.values()] if isinstance(asked, dict) else None
    return _follows(request, seen) and (seen.input == asked or lone == [as_text(seen.input)])


_FROM_SURE_TO_LIKELY: tuple[Callable[[ToolRequest, Observation], bool], ...] = (
    lambda request, seen: _same_id(request, seen) and _follows(request, seen),
    _same_id,
    lambda request, seen: seen.kind == "tool" and _same_arguments(request, seen),
    lambda request, seen: seen.kind == "tool" and _follows(request, seen),
    _same_arguments,
    _follows,
)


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
