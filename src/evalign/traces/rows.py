"""A trace as one row of a table, so that any evaluator can score it."""

from typing import Any

from evalign.core.jsontext import as_text
from evalign.traces.messages import last_said, messages_in
from evalign.traces.steps import Trace
from evalign.traces.values import first

_QUESTION_KEYS = ("input", "question", "query", "prompt", "user_input", "message")
_ANSWER_KEYS = ("answer", "output", "final_output", "response", "result", "raw", "content", "text")
_PASSAGE_KEYS = ("content", "page_content", "text", "document")


def trace_row(trace: Trace) -> dict[str, Any]:
    """Return the question, the answer, the passages retrieved and the tools called.

    What the trace does not say is None, so that it is never mistaken for an empty answer.
    """
    tools = [step for step in trace.steps if step.kind == "tool"]
    retrieved = [step.output for step in trace.steps if step.kind == "retriever"]
    passages = [passage for output in retrieved for passage in _passages(output)]
    return {
        "id": trace.id,
        "input": _text(trace.input, "user", _QUESTION_KEYS),
        "output": _text(trace.output, "assistant", _ANSWER_KEYS),
        "contexts": list(dict.fromkeys(passages)) if retrieved else None,
        "tools": [step.name for step in tools],
        "tool_calls": [{"name": s.name, "input": s.input, "output": s.output} for s in tools],
        "steps": len(trace.steps),
        "error": trace.error,
    }


def _text(value: Any, role: str, keys: tuple[str, ...]) -> str | None:
    if said := last_said(role, messages_in(value)):
        return said
    if isinstance(value, dict):
        if value.keys() == {"args", "kwargs"} and not value["kwargs"]:  # a decorated function's
            given = value["args"]
            value = given[0] if isinstance(given, list) and len(given) == 1 else given
        elif isinstance(inner := first(value, *keys), str):
            value = inner
    return None if value is None else as_text(value)


def _passages(output: Any) -> list[str]:
    if isinstance(output, dict):
        output = first(output, "documents", "results", "contexts", "passages") or output
    passages = []
    for document in output if isinstance(output, list) else [output]:
        if isinstance(document, dict):  # without text it is only an id and a score
            fields = document.get("kwargs")  # LangChain's serialised form
            document = first(fields if isinstance(fields, dict) else document, *_PASSAGE_KEYS)
        if document:
            passages.append(as_text(document))
    return passages
