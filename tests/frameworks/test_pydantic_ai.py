import pytest

pytest.importorskip("pydantic_ai")

from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel


def weather(city: str) -> str:
    return f"Clear in {city}"


def call_the_tool_then_answer(messages, info):
    last = messages[-1].parts[-1]
    if isinstance(last, ToolReturnPart):
        return ModelResponse([TextPart(last.content)])
    return ModelResponse([ToolCallPart("weather", {"city": last.content})])


@pytest.fixture
def agent():
    Agent.instrument_all()
    yield Agent(FunctionModel(call_the_tool_then_answer), tools=[weather])
    Agent.instrument_all(False)


async def test_run(agent, check_weather_agent):
    async def ask(city):
        return (await agent.run(city)).output

    await check_weather_agent(ask)


async def test_run_sync(agent, check_weather_agent):
    def ask(city):
        return agent.run_sync(city).output

    await check_weather_agent(ask)
