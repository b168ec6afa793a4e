import asyncio
from pathlib import Path

import pytest

import evalign
from evalign.targets.agents import as_agent

CASE = """
inputs: [Oslo]
test_nodes:
  - name: ^weather$
    conditions:
      - {of: input, func: eq, value: {city: Oslo}}
      - {func: eq, value: Clear in Oslo}
  - name: ^ask$
    conditions:
      - {func: contains, value: Clear in Oslo}
"""


@pytest.fixture(autouse=True)
def _no_uploads(monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.setenv("ANONYMIZED_TELEMETRY", "False")


@pytest.fixture
def check_weather_agent():
    """Check an agent `ask(city)` that calls the tool `weather` once and repeats its result."""

    async def check(ask):
        Path("weather.yaml").write_text(CASE)
        result = await evalign.eval("weather.yaml", agents={"v": ask}, silent=True)
        assert result.exit_code == 0

        agent = as_agent(ask)
        cities = ["Oslo", "Rome", "Lima", "Kyiv"]
        runs = (agent.run([city], case_id=city, timeout=120) for city in cities)
        traces = await asyncio.gather(*runs)
        assert not agent.doubts  # which would make the cases run one at a time
        for city, trace in zip(cities, traces, strict=True):
            assert trace.error is None
            calls = [(s.name, s.input, s.output) for s in trace.steps if s.kind == "tool"]
            assert calls == [("weather", {"city": city}, f"Clear in {city}")]
            assert [step.kind for step in trace.steps].count("llm") == 2
            said = [step.output["content"] for step in trace.steps if step.name == "assistant"]
            assert said == [trace.output]

        frame, _ = await evalign.eval_single(ask, "weather.yaml")
        assert list(frame["distance"]) == [0, 0, 0]

    return check
