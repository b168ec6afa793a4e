"""What a span's attributes mean in the GenAI, OpenInference, Vercel, ADK and other dialects."""

import ast
import re
from typing import Any

from evalign.traces.messages import messages_in
from evalign.traces.spans.span import Observation, Span
from evalign.traces.values import MAX_DEPTH, first, parsed, plain

KINDS = {
    **dict.fromkeys(("llm", "generation", "chat", "generate_content", "text_completion"), "llm"),
    **dict.fromkeys(("tool", "execute_tool", "ai.toolcall"), "tool"),
    **dict.fromkeys(("retriever", "retrieval"), "retriever"),
    **dict.fromkeys(("agent", "invoke_agent", "ai.generatetext", "ai.streamtext"), "agent"),
}

_KIND_KEYS = (
    "openinference.span.kind",
    "gen_ai.operation.name",
    "ai.operationId",
    "traceloop.span.kind",
    "langfuse.observation.type",
    "llm.request.type",
)
_TOOL_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
_CALL_IDS = ("gen_ai.tool.call.id", "ai.toolCall.id", "tool.id", "tool_call.id")
_INPUTS = (
    "gen_ai.tool.call.arguments",
    "gen_ai.retrieval.query.text",
    "ai.toolCall.args",
    "ai.toolCall.input",
    "gcp.vertex.agent.tool_call_args",
    "tool_arguments",
    "input.value",
    "traceloop.entity.input",
    "langfuse.observation.input",
    "ai.prompt",
    "input",
)
_OUTPUTS = (
    "gen_ai.tool.call.result",
    "gen_ai.retrieval.documents",
    "gcp.vertex.agent.tool_response",
    "tool_response",
    "output.value",
    "final_result",
    "ai.response.object",
    "ai.response.text",
    "output",
)
_JSON_OUTPUTS = (
    "ai.toolCall.result",
    "ai.toolCall.output",
    "traceloop.entity.output",
    "langfuse.observation.output",
)
_TRANSPORT_KEYS = ("http.method", "http.request.method", "rpc.system", "asgi.event.type")
_MESSAGE_WRAPPERS = re.compile(r"\.(?:message|message_content|tool_call|document)(?=\.)")
_MAX_LITERAL_LENGTH = 1 << 20


def observe(span: Span) -> Observation:
    attributes = span.attributes
    seen = Observation(span.span_id, span.parent_id, span.name, span.start, span.end, _kind(span))
    seen.error = _error(span)
    declared = first(attributes, *_KIND_KEYS, "gen_ai.request.model")
    seen.makes_vectors = "embed" in str(declared).lower()
    if seen.kind == "llm":
        seen.prompt, seen.reply = _prompt(span), _reply(span)
        if seen.prompt or seen.reply:
            if not seen.reply:  # it may be plain text
                seen.output = _output(attributes)
            return seen
    seen.input = decoded(first(attributes, *_INPUTS))
    seen.output = _output(attributes)
    if seen.kind == "tool":
        seen.name = str(first(attributes, *_TOOL_NAMES) or span.name.removeprefix("execute_tool "))
        seen.call_id = str(first(attributes, *_CALL_IDS) or "") or None
        seen.input = _tool_arguments(seen.input)
    elif seen.kind == "retriever":
        seen.output = _listed(attributes, "retrieval.documents.") or seen.output
    elif "crew_key" in attributes and isinstance(seen.output, dict):
        seen.input = seen.output.get("description")  # CrewAI's input is a dump of the agent
    elif seen.kind == "agent":
        seen.input = (
            seen.input or messages_in(parsed(attributes.get("gen_ai.input.messages"))) or None
        )
    if seen.output is None and seen.kind in ("step", "transport") and attributes:
        seen.details = attributes
    return seen


def decoded(value: Any) -> Any:
    """Read an object or list that a tracer wrote as JSON or in Python's own spelling."""
    value = parsed(value)
    if isinstance(value, str) and value.startswith(("{", "[")) and len(value) < _MAX_LITERAL_LENGTH:
        try:
            return plain(ast.literal_eval(value))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return value
    return value


def unflattened(flat: dict[str, Any]) -> Any:
    """Nest `a.0.b` keys; a level whose keys are all numbers is a list."""
    tree: dict[str, Any] = {}
    for key in sorted(flat, key=lambda key: -key.count(".")):  # so `a` never displaces `a.b`
        *path, last = key.split(".", MAX_DEPTH // 2)
        branch = tree
        for name in path:
            branch = branch.setdefault(name, _Branch())
        branch.setdefault(last, flat[key])
    return _with_lists(_Branch(tree))


class _Branch(dict[str, Any]):
    pass


def _with_lists(value: Any) -> Any:
    if not isinstance(value, _Branch):
        return value
    if value and all(key.isdecimal() and len(key) < 10 for key in value):
        return [_with_lists(value[key]) for key in sorted(value, key=int)]
    return {key: _with_lists(part) for key, part in value.items()}


def _kind(span: Span) -> str:
    attributes = span.attributes
    declared = str(first(attributes, *_KIND_KEYS) or "").lower()
    has_tool_name = first(attributes, *_TOOL_NAMES[:3]) is not None
    if declared.endswith((".dogenerate", ".dostream")):
        return "llm"
    if declared == "tool" and not has_tool_name and span.name.startswith("handoff"):
        return "step"  # the model's call to `transfer_to_...` is the tool call
    if declared:
        return KINDS.get(declared, "step")
    if has_tool_name:
        return "tool"
    if model := attributes.get("gen_ai.request.model"):
        return "step" if "embed" in str(model) else "llm"
    is_plumbing = span.name.startswith("a2a.") or not attributes.keys().isdisjoint(_TRANSPORT_KEYS)
    return "transport" if is_plumbing else "step"


def _error(span: Span) -> str | None:
    if span.error is None:
        return None
    for event in span.events:
        if event["name"] == "exception" and not span.error:
            details = event["attributes"]
            return f"{details.get('exception.type')}: {details.get('exception.message', '')}"
    return span.error or "The span failed."


def _output(attributes: dict[str, Any]) -> Any:
    if (value := first(attributes, *_JSON_OUTPUTS)) is not None:
        return parsed(parsed(value, '"-0123456789tf'))
    return decoded(first(attributes, *_OUTPUTS))


def _tool_arguments(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    if "tool_string" in given and "calling" in given:  # CrewAI
        return decoded(str(given["calling"]).partition(" arguments=")[2])
    if given.keys() - {"sanitize_inputs_outputs"} == {"args", "kwargs"} and not given["args"]:
        return given["kwargs"]
    return given


def _listed(attributes: dict[str, Any], prefix: str) -> list[Any]:
    flat = {
        _MESSAGE_WRAPPERS.sub("", key[len(prefix) :]): value
        for key, value in attributes.items()
        if key.startswith(prefix) and key[len(prefix) : len(prefix) + 1].isdigit()
    }
    for key in flat:
        if key.endswith(".metadata"):
            flat[key] = parsed(flat[key])
    found = unflattened(flat)
    return found if isinstance(found, list) else []


def _prompt(span: Span) -> list[Any]:
    attributes = _with_event_attributes(span)
    whole = first(
        attributes,
        "gen_ai.input.messages",
        "ai.prompt.messages",
        "gcp.vertex.agent.llm_request",
        "gen_ai.prompt",
    )
    return (
        messages_in(parsed(whole))
        or _listed(attributes, "llm.input_messages.")
        or _listed(attributes, "gen_ai.prompt.")
        or [
            _event_message(e) for e in span.events if re.fullmatch(r"gen_ai.\w+.message", e["name"])
        ]
        or messages_in(parsed(first(attributes, *_INPUTS)))
    )


def _reply(span: Span) -> list[Any]:
    attributes = _with_event_attributes(span)
    whole = first(
        attributes, "gen_ai.output.messages", "gcp.vertex.agent.llm_response", "gen_ai.completion"
    )
    text = first(attributes, "ai.response.text", "ai.response.object")
    calls = attributes.get("ai.response.toolCalls")
    if text or calls:
        return [{"role": "assistant", "content": text, "tool_calls": calls}]
    listed = _listed(attributes, "llm.output_messages.") or _listed(
        attributes, "gen_ai.completion."
    )
    return (
        messages_in(parsed(whole))
        or [{"role": "assistant", **message} for message in listed if isinstance(message, dict)]
        or [_event_message(event) for event in span.events if event["name"] == "gen_ai.choice"]
        or messages_in(parsed(first(attributes, *_OUTPUTS, *_JSON_OUTPUTS)))
    )


def _with_event_attributes(span: Span) -> dict[str, Any]:
    carriers = ("gen_ai.content.", "gen_ai.client.inference")
    attributes = span.attributes
    for event in span.events:
        if event["name"].startswith(carriers):
            attributes = {**event["attributes"], **attributes}
    return attributes


def _event_message(event: dict[str, Any]) -> dict[str, Any]:
    fields = event["attributes"]
    role = event["name"].split(".")[1].replace("choice", "assistant")
    body = parsed(first(fields, "message", "content"))
    if isinstance(body, dict) and not body.keys().isdisjoint(("role", "tool_calls", "content")):
        return {"role": role, **body}
    content = body if isinstance(body, list) else first(fields, "message", "content")
    calls = fields.get("tool_calls")
    return {"role": role, "content": content, "tool_calls": calls, "tool_call_id": fields.get("id")}
