"""Whatever can be tested: Python callables, diagrams, HTTP endpoints and recorded traces."""

from evalign.targets.agents.base import Agent
from evalign.targets.agents.endpoint import Endpoint
from evalign.targets.agents.loading import as_agent, load_agent, load_module
from evalign.targets.agents.recorded import Recorded

__all__ = ["Agent", "Endpoint", "Recorded", "as_agent", "load_agent", "load_module"]
