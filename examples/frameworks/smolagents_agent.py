"""The two kinds of agent in smolagents: one calls tools, and one writes code that calls them."""
# mypy: disable-error-code="import-not-found"

from shop import get_order, search_policies
from smolagents import CodeAgent, LogLevel, OpenAIModel, ToolCallingAgent, tool

TOOLS = [tool(search_policies), tool(get_order)]

model = OpenAIModel("gpt-4o-mini")


def answer(question: str) -> str:
    return str(ToolCallingAgent(TOOLS, model, verbosity_level=LogLevel.OFF).run(question))


def answer_with_code(question: str) -> str:
    return str(CodeAgent(TOOLS, model, verbosity_level=LogLevel.OFF).run(question))
