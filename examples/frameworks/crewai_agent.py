"""A CrewAI crew of one agent and one task."""
# mypy: disable-error-code="import-not-found"

from crewai import Agent, Crew, Task
from crewai.tools import tool
from shop import PROMPT, get_order, search_policies

TOOLS = [tool(search_policies), tool(get_order)]


def answer(question: str) -> str:
    support = Agent(role="support", goal="Help.", backstory=PROMPT, llm="gpt-4o-mini", tools=TOOLS)
    task = Task(description="Answer this: {question}", expected_output="A reply", agent=support)
    return str(Crew(agents=[support], tasks=[task]).kickoff({"question": question}))
