import pytest

pytest.importorskip("langgraph")
pytest.importorskip("openinference.instrumentation.langchain")

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from openinference.instrumentation.langchain import LangChainInstrumentor
from opentelemetry.sdk.trace import TracerProvider


@tool
def weather(city: str) -> str:
    """Tell the weather."""
    return f"Clear in {city}"


class FakeModel(BaseChatModel):
    _llm_type = property(lambda self: "fake")

    def _generate(self, messages, **options):
        last = messages[-1]
        call = {"id": "1", "name": "weather", "args": {"city": last.content}}
        done = isinstance(last, ToolMessage)
        reply = AIMessage(last.content) if done else AIMessage("", tool_calls=[call])
        return ChatResult(generations=[ChatGeneration(message=reply)])


@pytest.fixture(params=["own provider", "no provider"])
def graph(request):
    options = {"tracer_provider": TracerProvider()} if request.param == "own provider" else {}
    LangChainInstrumentor().instrument(**options)
    builder = StateGraph(MessagesState)
    builder.add_node("model", lambda state: {"messages": FakeModel().invoke(state["messages"])})
    builder.add_node("tools", ToolNode([weather]))
    builder.add_edge(START, "model")
    builder.add_conditional_edges("model", tools_condition)
    builder.add_edge("tools", "model")
    yield builder.compile()
    LangChainInstrumentor().uninstrument()


async def test_invoke(graph, check_weather_agent):
    def ask(city):
        return graph.invoke({"messages": city})["messages"][-1].content

    await check_weather_agent(ask)


async def test_ainvoke(graph, check_weather_agent):
    async def ask(city):
        return (await graph.ainvoke({"messages": city}))["messages"][-1].content

    await check_weather_agent(ask)
