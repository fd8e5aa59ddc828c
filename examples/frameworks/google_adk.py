"""Google ADK: a front desk hands off to an agent that has the tools."""
# mypy: disable-error-code="import-not-found, import-untyped"

from google.adk.agents import Agent
from google.adk.runners import InMemoryRunner
from google.genai.types import Content, Part
from shop import PROMPT, get_order, search_policies


def tell_the_model(error: Exception, **_: object) -> dict[str, str]:
    """Without this, ADK ends the run when a tool raises."""
    return {"error": str(error)}


support = Agent(
    name="support",
    model="gemini-2.5-flash",
    instruction=PROMPT,
    tools=[search_policies, get_order],
    on_tool_error_callback=tell_the_model,
)
runner = InMemoryRunner(Agent(name="front", model="gemini-2.5-flash", sub_agents=[support]))


async def answer(question: str) -> str:
    session = await runner.session_service.create_session(app_name=runner.app_name, user_id="u")
    message = Content(role="user", parts=[Part(text=question)])
    events = runner.run_async(user_id="u", session_id=session.id, new_message=message)
    replies = [event.content async for event in events if event.is_final_response()]
    return "".join(part.text or "" for part in replies[-1].parts)
