import json

import pytest

pytest.importorskip("agents")
pytest.importorskip("openinference.instrumentation.openai_agents")

from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool, set_trace_processors
from aiohttp import web
from openai import AsyncOpenAI
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor

from tests.support.model_server import completion


@function_tool
def weather(city: str) -> str:
    return f"Clear in {city}"


def call_the_tool_then_answer(body):
    last = body["messages"][-1]
    if last["role"] == "tool":
        return last["content"]
    reply = completion("", finish_reason="tool_calls")
    function = {"name": "weather", "arguments": json.dumps({"city": last["content"]})}
    reply["choices"][0]["message"]["tool_calls"] = [
        {"id": "1", "type": "function", "function": function}
    ]
    return web.json_response(reply)


@pytest.fixture
def _instrumented():
    set_trace_processors([])  # the default one uploads every trace
    OpenAIAgentsInstrumentor().instrument()
    yield
    OpenAIAgentsInstrumentor().uninstrument()


@pytest.mark.usefixtures("_instrumented")
async def test_an_agent_whose_client_is_shared_by_all_cases(server, check_weather_agent):
    server.script = call_the_tool_then_answer
    client = AsyncOpenAI(base_url=server.url, api_key="none", max_retries=0)
    agent = Agent("forecaster", tools=[weather], model=OpenAIChatCompletionsModel("fake", client))

    async def ask(city):
        return (await Runner.run(agent, city)).final_output

    await check_weather_agent(ask)
