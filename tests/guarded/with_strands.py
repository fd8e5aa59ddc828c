import json

from strands import Agent, ToolContext, tool
from strands.models import Model
from strands.tools.tools import PythonAgentTool
from strands.types.tools import AgentTool

from guarded import shop


class Scripted(Model):
    def __init__(self, next_move=shop.next_move):
        self._next_move = next_move

    def get_config(self):
        return {"model_id": "scripted"}

    update_config = structured_output = None

    async def stream(self, messages, *args, **kwargs):
        blocks = [block for message in messages for block in message["content"]]
        given = [block["toolResult"]["content"][0] for block in blocks if "toolResult" in block]
        results = [each.get("json") or each["text"] for each in given]
        move = self._next_move(blocks[0]["text"], results)
        yield {"messageStart": {"role": "assistant"}}
        if isinstance(move, str):
            yield {"contentBlockDelta": {"delta": {"text": move}}}
        else:
            use = {"name": move[0], "toolUseId": f"call{len(messages)}"}
            yield {"contentBlockStart": {"start": {"toolUse": use}}}
            yield {"contentBlockDelta": {"delta": {"toolUse": {"input": json.dumps(move[1])}}}}
        yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "end_turn" if isinstance(move, str) else "tool_use"}}


def support(tools, next_move=shop.next_move):
    tools = [each if isinstance(each, AgentTool) else tool(each) for each in tools]
    return Agent(Scripted(next_move), name="support", tools=tools, callback_handler=None)


def agent_of(tools, next_move=shop.next_move):
    def answer(question, history=()):
        asked = " ".join([question, *(str(each.get("content")) for each in history)])
        return str(support(tools, next_move)(asked)).strip()

    return answer


def delegating(tools):
    def next_move(question, results):
        return results[0] if results else ("support", {"input": question})

    return lambda question: agent_of([support(tools).as_tool()], next_move)(question)


def as_a_class(function):
    def run(tool_use, **_):
        content = [{"json": function(**tool_use["input"])}]
        return {"toolUseId": tool_use["toolUseId"], "status": "success", "content": content}

    class Below(PythonAgentTool):
        async def stream(self, tool_use, invocation_state, **kwargs):
            async for event in super().stream(tool_use, invocation_state, **kwargs):
                yield event

    return Below(function.__name__, tool(function).tool_spec, run)


def search_that_keeps_state():
    @tool(context=True)
    def search_policies(query: str, tool_context: ToolContext):
        """Search, and remember it."""
        tool_context.agent.state.set("searched", query)
        return shop.search_policies(query)

    return search_policies
