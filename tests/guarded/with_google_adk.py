from google.adk.agents import Agent
from google.adk.models.base_llm import BaseLlm
from google.adk.models.llm_response import LlmResponse
from google.adk.runners import InMemoryRunner
from google.adk.tools import BaseTool, ToolContext
from google.adk.tools.agent_tool import AgentTool
from google.genai.types import Content, FunctionCall, GenerateContentResponseUsageMetadata, Part

from guarded import shop


class Scripted(BaseLlm):
    model: str = "scripted"
    next_move: object = shop.next_move

    async def generate_content_async(self, llm_request, stream=False):
        parts = [part for content in llm_request.contents for part in content.parts]
        results = [part.function_response.response for part in parts if part.function_response]
        move = self.next_move(parts[0].text, results)
        if isinstance(move, str):
            part = Part(text=move)
        else:
            part = Part(function_call=FunctionCall(name=move[0], args=move[1]))
        usage = GenerateContentResponseUsageMetadata(prompt_token_count=100)
        yield LlmResponse(content=Content(role="model", parts=[part]), usage_metadata=usage)


def support(tools, next_move=shop.next_move):
    return Agent(
        name="support",
        model=Scripted(next_move=next_move),
        tools=tools,
        on_tool_error_callback=lambda error, **_: {"error": str(error)},
    )


def agent_of(tools, next_move=shop.next_move):
    """By way of a hand-off, which is no tool."""
    move = "transfer_to_agent", {"agent_name": "support"}
    model = Scripted(next_move=lambda *_: move)
    return asking(Agent(name="front", model=model, sub_agents=[support(tools, next_move)]))


def asking(root):
    runner = InMemoryRunner(root, app_name="agents")

    async def answer(question, history=()):
        session = await runner.session_service.create_session(app_name="agents", user_id="u")
        asked = " ".join([question, *(str(each.get("content")) for each in history)])
        message = Content(role="user", parts=[Part(text=asked)])
        events = runner.run_async(user_id="u", session_id=session.id, new_message=message)
        return [event async for event in events][-1].content.parts[0].text

    return answer


def delegating(tools):
    def next_move(question, results):
        return results[0]["result"] if results else ("support", {"request": question})

    model = Scripted(next_move=next_move)
    return asking(Agent(name="front", model=model, tools=[AgentTool(support(tools))]))


def as_a_class(function):
    class Own(BaseTool):
        async def run_async(self, *, args, tool_context):
            return function(**args)

        async def process_llm_request(self, *, tool_context, llm_request):
            llm_request.tools_dict[self.name] = self

    class Below(Own):
        async def run_async(self, *, args, tool_context):
            return await super().run_async(args=args, tool_context=tool_context)

    return Below(name=function.__name__, description="Does it.")


def search_that_keeps_state():
    def search_policies(query: str, tool_context: ToolContext):
        """Search, and remember it."""
        tool_context.state["searched"] = query
        return shop.search_policies(query)

    return search_policies
