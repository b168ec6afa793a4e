"""Whatever can be tested: Python callables, diagrams, HTTP endpoints and recorded traces."""

from evalign.traces.agents.base import Agent
from evalign.traces.agents.endpoint import Endpoint
from evalign.traces.agents.loading import as_agent, load_agent, load_module
from evalign.traces.agents.recorded import Recorded

__all__ = ["Agent", "Endpoint", "Recorded", "as_agent", "load_agent", "load_module"]
