"""A Strands agent."""
# mypy: disable-error-code="import-not-found"

from shop import PROMPT, get_order, search_policies
from strands import Agent, tool
from strands.models.openai import OpenAIModel

TOOLS = [tool(search_policies), tool(get_order)]


def answer(question: str) -> str:
    model = OpenAIModel(model_id="gpt-4o-mini")
    agent = Agent(model, name="support", system_prompt=PROMPT, tools=TOOLS, callback_handler=None)
    return str(agent(question))
