"""Feeds a case's inputs to a Python agent and records what comes back."""

import copy
import datetime
import functools
import inspect
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from typing import Any

from evalign.core.text import shorten
from evalign.targets.recording.recorder import MARK, name_of
from evalign.targets.recording.scopes import Recording
from evalign.traces.steps import Step
from evalign.traces.values import describe_error

MAX_STEPS = 1_000_000


class Conversation:
    """Runs in a thread of its own; `wait` runs the agent's async parts on an event loop."""

    def __init__(self, recording: Recording, wait: Callable[[Awaitable[Any]], Any]) -> None:
        self._recording, self._wait = recording, wait
        self.output: Any = None

    def hold(self, agent: Any, inputs: list[Any]) -> None:
        if _is_factory(agent, inputs):
            name, agent = name_of(agent), agent()
            if inspect.iscoroutine(agent):
                agent = self._wait(agent)
            if not callable(agent) and not hasattr(agent, "arun"):
                raise TypeError(
                    f"{name}() takes no input and does not return an agent. "
                    "Give it a parameter for the case's input"
                )
        for given in copy.deepcopy(inputs):
            if self._recording.closed:
                return
            if hasattr(agent, "arun") and (hasattr(agent, "finished") or not callable(agent)):
                self._wait(self._drain_async(agent.arun(given)))
                if hasattr(agent, "output"):
                    self.output = self._recording.snapshot(agent.output, "the diagram")
            else:
                self._call(agent, given)
            if getattr(agent, "finished", None) is True:
                return

    def _call(self, agent: Any, given: Any) -> None:
        recording = self._recording
        marked = getattr(agent, MARK, None) or getattr(type(agent).__call__, MARK, None)
        recording.entry = marked
        name = marked.name if marked else name_of(agent)
        step = Step(name, input=recording.snapshot(given, name, is_input=True), kind="agent")
        recording.begin(step)
        try:
            result = agent(**given) if _takes_fields(agent, given) else agent(given)
            while inspect.isawaitable(result):
                result = self._wait(result)
        except BaseException as error:
            step.error = describe_error(error)
            recording.end(step)
            raise
        if not isinstance(result, Iterator | AsyncIterator):
            self.output = step.output = recording.snapshot(result, name)
            recording.end(step)
            return
        recording.drop(step)  # a generator names its own steps
        if isinstance(result, Iterator):
            self._drain(result)
        else:
            self._wait(self._drain_async(result))

    def _drain(self, items: Iterator[Any]) -> None:
        start = time.time_ns()
        for item in items:
            self._take(item, start)
            start = time.time_ns()

    async def _drain_async(self, items: AsyncIterator[Any]) -> None:
        start = time.time_ns()
        async for item in items:
            self._take(item, start)
            start = time.time_ns()

    def _take(self, item: Any, start: int) -> None:
        recording = self._recording
        if recording.closed:
            raise TimeoutError
        if len(recording.steps) >= MAX_STEPS:
            raise OverflowError(f"the agent passed the limit of {MAX_STEPS:,} steps")
        given = item
        if type(item) is not dict and not isinstance(item, Mapping):
            if getattr(item, "node_func", True) is None:  # a diagram's pass-through node
                return
            item = _fields_of(item)
        if item.get("name") is None:
            raise TypeError(
                'a generator agent must yield steps like {"name": ..., "output": ...}, '
                f"not {shorten(repr(given))}"
            )
        name, duration, error = str(item["name"]), item.get("duration"), item.get("error")
        if isinstance(duration, datetime.timedelta):
            duration = duration.total_seconds()
        self.output = recording.snapshot(item.get("output"), name)
        step = Step(
            name,
            self.output,
            recording.snapshot(item.get("input"), name, is_input=True),
            str(item.get("kind") or "step"),
            float(duration) if isinstance(duration, int | float) else None,
            str(error) if error else None,
        )
        recording.add(step, start)


def _fields_of(item: object) -> dict[str, Any]:
    fields = {key: getattr(item, key, None) for key in Step.__slots__}
    return {**fields, "input": getattr(item, "input_", fields["input"])}


def _is_factory(agent: Any, inputs: list[Any]) -> bool:
    """Tell whether it is what makes the agent: a class, a diagram, or unable to take the inputs."""
    made = agent.func if isinstance(agent, functools.partial) else agent
    if isinstance(made, type) or hasattr(made, "factored_graph"):
        return True
    code = getattr(agent, "__code__", None)
    if code and code.co_argcount > inspect.ismethod(agent):
        return False
    parameters = _parameters(agent)
    if parameters and all(isinstance(given, dict) for given in inputs):
        return False
    return all(p.kind >= p.KEYWORD_ONLY for p in parameters)


def _takes_fields(agent: Any, given: object) -> bool:
    """Tell whether a mapping is the agent's several arguments and not its one."""
    if not isinstance(given, dict):
        return False
    parameters = _parameters(agent)
    positional = [p for p in parameters if p.kind < p.KEYWORD_ONLY]
    required = [
        p.name
        for p in parameters
        if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]
    names = {p.name for p in parameters}
    return not positional or len(required) > 1 or (len(given) > 1 and given.keys() <= names)


def _parameters(agent: Any) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(agent).parameters.values())
    except ValueError:  # some built-in functions have no signature
        return [inspect.Parameter("input", inspect.Parameter.POSITIONAL_ONLY)]
