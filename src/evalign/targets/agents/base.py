"""What a test run needs of any agent."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

from evalign.traces.steps import Trace
from evalign.traces.values import plain


class Agent(ABC):
    needs_inputs = True
    address: object = None
    """Where the agent is found, as plain data. It says nothing about what the agent does."""
    version: str | None = None
    """The user's promise that runs under this label are of the same agent."""
    secrets: Sequence[str] = ()
    """Credentials that the agent was given, which its traces may quote."""
    doubts: Mapping[tuple[str, int], str] = MappingProxyType({})
    """For a case and repeat, why its latest trace may lack steps or hold another run's."""

    @abstractmethod
    async def run(
        self, inputs: list[Any], *, case_id: str, timeout: float | None, repeat: int = 0
    ) -> Trace:
        """Run one case. The agent's own faults end up in `Trace.error`, after the steps so far."""

    async def aclose(self) -> None:  # noqa: B027
        """Close connections. The agent may be run again afterwards."""


def timed_out(timeout: float) -> str:
    return f"The agent timed out after {timeout:g} s."


def new_trace(case_id: str, inputs: list[Any]) -> Trace:
    given = plain(inputs)
    if len(given) == 1:
        return Trace(case_id, input=given[0])
    return Trace(case_id, input=given, turns=given)
