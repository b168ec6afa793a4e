"""A conversation as a trace."""

from collections.abc import Iterable
from typing import Any

from evalign.core.errors import InputError
from evalign.traces.messages import ROLES, Called, Returned, Said, events_of
from evalign.traces.steps import Step, Trace

# tau-bench's simulated user ends with this, in a turn that the agent never gets.
_END_OF_SIMULATION = "###STOP###"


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
