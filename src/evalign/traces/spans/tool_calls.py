"""Joins what a model asked for with what then ran, so that each tool call appears once."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from evalign.core.jsontext import as_text
from evalign.traces.messages import (
    Called,
    Returned,
    Said,
    as_tool_message,
    events_of,
    messages_in,
    tool_result,
)
from evalign.traces.spans.span import Observation

# smolagents hands a result back to the model as a user's message, after one that names the call.
_OBSERVATION = re.compile(r"(?:Call id: (\S+)\n)?Observation:\n(.*)", re.DOTALL)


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
