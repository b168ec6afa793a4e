"""Conversations: a list of messages or Responses items, or objects that each hold such a list."""

from typing import Any

from evalign.core.errors import InputError
from evalign.traces.conversations import trace_from_messages
from evalign.traces.messages import ends_with_empty_reply, is_message, is_message_list, messages_in
from evalign.traces.reading import Source
from evalign.traces.steps import Trace
from evalign.traces.values import first

NAME = "OpenAI, Anthropic, Gemini or LangChain messages"
LOOSE = True

_LISTS = ("messages", "items", "contents", "conversation", "trajectory", "traj", "input")


def read(source: Source) -> list[Trace] | None:
    if source.documents and is_message(source.documents[0]):  # one message on each line
        return [_trace(source.documents)]
    return [_trace(record) for record in source.records(_is_conversation)] or None


def _is_conversation(record: Any) -> bool:
    return is_message_list(record) or (
        isinstance(record, dict) and (record.get("messages") == [] or bool(_messages(record)))
    )


def _messages(record: dict[str, Any]) -> list[Any]:
    sent: list[Any] = next((record[key] for key in _LISTS if is_message_list(record.get(key))), [])
    replies = [{"choices": record.get("choices")}, record.get("output"), record.get("response")]
    reply = messages_in(replies)
    if reply and not sent and isinstance(record.get("input"), str):
        sent = [{"role": "user", "content": record["input"]}]
    return sent if sent[len(sent) - len(reply) :] == reply else sent + reply


def _trace(record: Any) -> Trace:
    messages = record if isinstance(record, list) else _messages(record)
    for number, message in enumerate(messages, 1):
        if not is_message(message) and not (isinstance(message, dict) and "type" in message):
            raise InputError(f"message {number} has no role")
    given = None if isinstance(record, list) else first(record, "id", "trace_id", "case")
    trace = trace_from_messages("" if given is None else str(given), messages)
    if trace.output is None and ends_with_empty_reply(messages):
        trace.output = ""
    return trace
