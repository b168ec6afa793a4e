import asyncio
import sys

import pytest

from evalign.targets.agents import as_agent


@pytest.fixture
def run():
    """Run an agent on one case, or on several at once where `cases` lists their inputs."""

    def run_agent(source, *inputs, timeout=30, cases=None):
        async def work():
            agent = as_agent(source)
            runs = [
                agent.run(given, case_id=f"case-{number}", timeout=timeout)
                for number, given in enumerate([[c] for c in cases] if cases else [list(inputs)])
            ]
            traces = await asyncio.gather(*runs)
            await agent.aclose()
            return traces

        traces = asyncio.run(work())
        return traces if cases else traces[0]

    return run_agent


@pytest.fixture(autouse=True)
def _own_import_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
