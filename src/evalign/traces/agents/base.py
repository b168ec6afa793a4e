"""What a test run needs of any agent."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from evalign.traces.steps import Step, Trace
from evalign.traces.values import HIDDEN

_SECRET_ENDINGS = ("_KEY", "_TOKEN", "_SECRET", "_PASSWORD")
_MIN_SECRET_LENGTH = 12  # placeholders such as "test" would also hide ordinary words


class Agent(ABC):
    needs_inputs = True

    @abstractmethod
    async def run(
        self, inputs: list[Any], *, case_id: str, timeout: float | None, repeat: int = 0
    ) -> Trace:
        """Run one case. The agent's own faults end up in `Trace.error`, after the steps so far."""

    def fingerprint(self, exclude: Iterable[Path] = ()) -> str | None:
        """Identify all that decides its behaviour, or return None if traces may not be reused.

        `exclude` names cases, outputs and the store.
        """
        return None

    def fingerprint_after(self, exclude: Iterable[Path] = ()) -> str | None:
        """Return the fingerprint that, after its runs, stands for the one given before them.

        Running fills the caches of libraries and writes files, which is no edit. None means that
        it was edited meanwhile, so that the new traces may be of either version.
        """
        return self.fingerprint(exclude)

    async def aclose(self) -> None:  # noqa: B027
        """Close connections. The agent may be run again afterwards."""


def timed_out(timeout: float) -> str:
    return f"The agent timed out after {timeout:g} s."


def question(inputs: list[Any]) -> Any:
    return inputs[0] if len(inputs) == 1 else inputs


def environment_secrets() -> list[str]:
    return [os.environ[name] for name in os.environ if name.endswith(_SECRET_ENDINGS)]


def hide_secrets(trace: Trace, secrets: Iterable[str]) -> Trace:
    """Take keys out of a trace: errors and arguments often quote them."""
    long_enough = sorted((s for s in secrets if len(s) >= _MIN_SECRET_LENGTH), key=len)
    if not long_enough:
        return trace
    pattern = re.compile("|".join(map(re.escape, reversed(long_enough))))

    def cleaned(value: Any) -> Any:
        if isinstance(value, str):
            return pattern.sub(HIDDEN, value)
        if isinstance(value, dict):
            return {cleaned(key): cleaned(part) for key, part in value.items()}
        return [cleaned(part) for part in value] if isinstance(value, list) else value

    holders: list[Trace | Step] = [trace, *trace.steps]
    for holder in holders:
        holder.input, holder.output = cleaned(holder.input), cleaned(holder.output)
        holder.error = cleaned(holder.error)
    for step in trace.steps:
        step.name = cleaned(step.name)  # it may be filled from an argument
    return trace
