"""Reading chat messages in any provider's format, and turning a conversation into a trace."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from evalign.core.errors import InputError
from evalign.core.jsontext import as_text
from evalign.traces.steps import Step, Trace
from evalign.traces.values import first, parsed

# tau-bench's simulated user ends with this, in a turn that the agent never gets.
_END_OF_SIMULATION = "###STOP###"


class Said(NamedTuple):
    role: str
    text: str


class Called(NamedTuple):
    id: str | None
    name: str
    arguments: Any


class Returned(NamedTuple):
    id: str | None
    name: str | None
    result: Any
    failed: bool = False

    @property
    def error(self) -> str | None:
        return (as_text(self.result) or "The tool failed.") if self.failed else None


Event = Said | Called | Returned

ROLES = ("system", "user", "assistant", "tool")

_SYNONYMS = {
    "human": "user",
    "ai": "assistant",
    "model": "assistant",
    "agent": "assistant",
    "bot": "assistant",
    "customer": "user",
    "response": "assistant",
    "request": "user",
    "developer": "system",
    "function": "tool",
}
_TYPED_ROLES = ("human", "ai", "tool", "system")  # LangChain writes the role as `type`
_LANGCHAIN_CLASS = re.compile(r"(Human|AI|Tool|System)Message")
_BODY_KEYS = ("content", "contents", "parts", "tool_calls", "function_call", "refusal")
_TEXT_TYPES = (None, "text", "input_text", "output_text", "refusal", "user-prompt")
_CALL_ENDINGS = ("_call", "-call", "tool_use")
_RESULT_ENDINGS = ("_call_output", "tool_result", "tool-result", "tool-return", "call_response")
_HOSTED_CALL = re.compile(r"(?!function|tool)(\w+)_call")  # such as web_search_call
_CALL_WRAPPERS = ("function_call", "functionCall", "toolUse")
_RESULT_WRAPPERS = ("function_response", "functionResponse", "toolResult")
_CALL_IDS = ("call_id", "tool_call_id", "tool_use_id", "toolCallId", "toolUseId", "id")
_TOOL_NAMES = ("name", "toolName", "tool_name")


def is_message(item: object) -> bool:
    if not isinstance(item, dict):
        return False
    item = _unwrapped(item)
    if role := _role(item):
        return role in ROLES or not item.keys().isdisjoint(_BODY_KEYS)
    kind = _type_of(item) or ""
    return kind == "reasoning" or kind.endswith(("_call", "_call_output"))


def is_message_list(value: object) -> bool:
    return isinstance(value, list) and bool(value) and is_message(value[0])


def messages_in(value: Any) -> list[Any]:
    """Find the messages in a request, a reply or a framework's state."""
    if isinstance(value, list):
        return value if is_message_list(value) else [m for v in value for m in messages_in(v)]
    if not isinstance(value, dict):
        return []
    if is_message(value):
        return [value]
    for key in ("choices", "candidates"):
        if isinstance(value.get(key), list):
            return messages_in(value[key][:1])
    for key in ("messages", "contents", "generations", "message", "output", "input", "content"):
        if found := messages_in(value.get(key)):
            return found
    return []


def events_of(messages: Iterable[Any]) -> Iterator[Event]:
    for message in messages:
        if isinstance(message, dict):
            yield from _message_events(_unwrapped(message))


def last_said(role: str, messages: Iterable[Any]) -> str | None:
    texts = [e.text for e in events_of(messages) if isinstance(e, Said) and e.role == role]
    return texts[-1] if texts else None


def ends_with_empty_reply(messages: list[Any]) -> bool:
    """Tell whether the last message is from the assistant, with neither text nor a tool call."""
    last = messages[-1] if messages else None
    is_reply = isinstance(last, dict) and _role(_unwrapped(last)) == "assistant"
    return is_reply and not any(events_of([last]))


def tool_result(value: Any) -> Any:
    """Take a result out of its text blocks and JSON text."""
    if isinstance(value, dict) and value.keys() == {"type", "value"}:
        value = value["value"]
    if isinstance(value, list) and value and all(map(_is_text_block, value)):
        value = "\n".join(block["text"] for block in value)
    return parsed(value)


def as_tool_message(value: object) -> Returned | None:
    """Recognise a result that LangChain wrapped in a message."""
    if isinstance(value, dict) and "tool_call_id" in (message := _unwrapped(value)):
        return _returned(message)
    return None


def _unwrapped(message: dict[str, Any]) -> dict[str, Any]:
    if "lc" in message and isinstance(message.get("kwargs"), dict):
        named = _LANGCHAIN_CLASS.search(str(message.get("id")))
        return {**message["kwargs"], **({"type": named[1].lower()} if named else {})}
    if message.get("type") in _TYPED_ROLES and isinstance(message.get("data"), dict):
        return {"type": message["type"], **message["data"]}
    return message


def _type_of(part: dict[str, Any]) -> str | None:
    kind = first(part, "type", "part_kind")
    return None if kind is None else str(kind)


def _role(message: dict[str, Any]) -> str | None:
    role = message.get("role")
    if role is None and "content" in message and message.get("type") in _TYPED_ROLES:
        role = message["type"]
    elif role is None and "parts" in message:
        role = message.get("kind")
    role = role.strip().lower() if isinstance(role, str) else None
    return _SYNONYMS.get(role, role) if role else None


def _message_events(message: dict[str, Any]) -> Iterator[Event]:
    role = _role(message)
    content = first(message, "parts", "content", "contents", "refusal")
    if role is None:
        yield from _part_events(message)
        return
    parts = content if isinstance(content, list) else [content]
    if role == "tool" and not any(
        isinstance(event, Returned) for part in parts for event in _part_events(part)
    ):
        yield _returned({**message, "id": None, "content": content})
        return
    found = list(_content_events(role, parts))
    yield from found
    # LangChain repeats a provider's tool blocks in `tool_calls`.
    if not any(isinstance(event, Called) for event in found):
        yield from map(_called, _listed_calls(message))


def _content_events(role: str, parts: list[Any]) -> Iterator[Event]:
    texts: list[str] = []
    for part in [*parts, None]:
        if (text := _text_of(part)) is not None:
            texts.append(text)
            continue
        events = list(_part_events(part))
        if events or part is None:
            if (joined := "".join(texts)).strip():
                yield Said(role, joined)
            texts = []
        yield from events


def _listed_calls(message: dict[str, Any]) -> list[dict[str, Any]]:
    extra = message.get("additional_kwargs")
    for holder in (message, extra if isinstance(extra, dict) else {}):
        if calls := parsed(holder.get("tool_calls") or holder.get("function_call")):
            listed = calls if isinstance(calls, list) else [calls]
            return [call for call in listed if isinstance(call, dict)]
    return []


def _text_of(part: object) -> str | None:
    if isinstance(part, dict) and _type_of(part) in _TEXT_TYPES and not part.get("thought"):
        part = first(part, "text", "content", "refusal")
    return part if isinstance(part, str) else None


def _is_text_block(part: object) -> bool:
    return (
        isinstance(part, dict)
        and part.get("type") in ("text", "input_text", "output_text")
        and isinstance(part.get("text"), str)
    )


def _part_events(part: object) -> Iterator[Event]:
    if not isinstance(part, dict):
        return
    kind = _type_of(part) or ""
    if isinstance(wrapped := first(part, *_CALL_WRAPPERS), dict):
        yield _called(wrapped)
    elif isinstance(wrapped := first(part, *_RESULT_WRAPPERS), dict):
        yield _returned(wrapped)
    elif kind.endswith(_RESULT_ENDINGS):
        yield _returned(part)
    elif kind.endswith(_CALL_ENDINGS):
        yield (call := _called(part))
        # A tool that the provider hosts carries its result in the same item.
        result = first(part, "output", "outputs", "results", "result", "error")
        if result is not None:
            yield Returned(call.id, call.name, tool_result(result), bool(part.get("error")))


def _called(call: dict[str, Any]) -> Called:
    inner = first(call, "function", "custom")
    details = inner if isinstance(inner, dict) else call
    hosted = _HOSTED_CALL.fullmatch(_type_of(call) or "")
    name = first(details, *_TOOL_NAMES) or (hosted[1] if hosted else "")
    arguments = first(details, "arguments", "input", "args", "action", "queries", "code")
    return Called(_id_of(call), str(name), {} if arguments in (None, "") else parsed(arguments))


def _returned(part: dict[str, Any]) -> Returned:
    name = first(part, *_TOOL_NAMES)
    result = tool_result(first(part, "content", "output", "response", "result"))
    failed = bool(first(part, "is_error", "isError")) or part.get("status") == "error"
    return Returned(_id_of(part), None if name is None else str(name), result, failed)


def _id_of(part: dict[str, Any]) -> str | None:
    found = first(part, *_CALL_IDS)
    return None if found in (None, "") else str(found)


def trace_from_messages(trace_id: str, messages: Iterable[Any]) -> Trace:
    """Make a step of each assistant text and tool call. A call ends when its result comes.

    The trace's output is the last assistant text, and its input the user's text that it answers.
    """
    trace, messages = Trace(trace_id), list(messages)
    steps: dict[int, Step] = {}
    waiting: list[tuple[int, Called, Step]] = []
    asked = None
    for number, message in enumerate(messages, 1):
        for event in events_of([message]):
            if isinstance(event, Called):
                if not event.name:
                    raise InputError(f"message {number} calls a tool without naming it")
                step = Step(event.name, input=event.arguments, kind="tool")
                waiting.append((number, event, step))
            elif isinstance(event, Returned):
                step = _take_call(waiting, event) or Step(event.name or "tool", kind="tool")
                step.output, step.error = event.result, event.error
                steps.pop(id(step), None)
            elif event.role == "assistant":
                step = assistant_step(event.text)
                trace.input, trace.output = asked, event.text
            elif event.role in ROLES:
                asked = event.text if event.role == "user" else asked
                continue
            else:  # it may be the agent's, and leaving it out would hide a step
                raise InputError(
                    f"message {number} has the role '{event.role}', not one of {', '.join(ROLES)}"
                )
            steps[id(step)] = step
    trace.input = trace.input or asked
    trace.steps, trace.turns = list(steps.values()), user_turns(messages)
    return trace


def user_turns(messages: Iterable[Any]) -> list[Any] | None:
    """Return what the user said in each turn, if there were several."""
    turns: list[Any] = []
    for message in messages:
        said = [e.text for e in events_of([message]) if isinstance(e, Said) and e.role == "user"]
        if said:
            turns.append("\n".join(said))
    if turns and _END_OF_SIMULATION in turns[-1]:
        turns.pop()
    return turns if len(turns) > 1 else None


def assistant_step(text: str) -> Step:
    return Step("assistant", {"content": text}, kind="message")


def _take_call(waiting: list[tuple[int, Called, Step]], result: Returned) -> Step | None:
    fits = [entry for entry in waiting if result.id and entry[1].id == result.id] or [
        entry
        for entry in waiting
        if not (result.id and entry[1].id) and result.name in (None, entry[1].name)
    ]
    if not fits:
        return None
    # Some models reuse ids, so the latest message that made such a call is the one answered.
    chosen = max(fits, key=lambda entry: entry[0])
    waiting[:] = [entry for entry in waiting if entry is not chosen]
    return chosen[2]
