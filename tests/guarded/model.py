"""The shop's scripted model on loopback, in the APIs of OpenAI and Anthropic."""

import json

from guarded import shop
from scripted_server import Response, ScriptedServer

TOKENS_IN, TOKENS_OUT = 100, 20


class Model(ScriptedServer):
    """It calls the tools that it is offered in order, the first with the question as its query."""

    def __init__(self):
        super().__init__()
        self.requests = []
        self.environment = {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": "scripted",
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "scripted",
        }

    def respond(self, request):
        body = request.body
        self.requests.append(body)
        said = [each for each in body["messages"] if each["role"] != "system"]
        tools = [each.get("function", each).get("name") for each in body.get("tools", [])]
        made = sum(each["role"] == "assistant" for each in said)
        call = None
        if made < len(tools):
            call = tools[made], {"order": "A1"} if made else {"query": said[0]["content"]}
        missed = tools and shop.REFUNDS["text"] not in json.dumps(said)
        text = "I don't have that information." if missed else shop.REFUNDS["text"]
        reply = _message if request.path.startswith("/v1/messages") else _completion
        return reply(body, call, f"call_{made}", text)


def _message(request, call, call_id, text):
    block = {"type": "text", "text": text}
    if call:
        block = {"type": "tool_use", "id": call_id, "name": call[0], "input": call[1]}
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
    head = {"id": "m", "type": "message", "role": "assistant", "model": request["model"]}
    stop = "tool_use" if call else "end_turn"
    return Response(head | {"content": [block], "stop_reason": stop, "usage": usage})


def _completion(request, call, call_id, text):
    message = {"role": "assistant", "content": None if call else text}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        message["tool_calls"] = [{"id": call_id, "type": "function", "function": function}]
    choice = {"index": 0, "finish_reason": "tool_calls" if call else "stop", "message": message}
    usage = {"prompt_tokens": TOKENS_IN, "completion_tokens": TOKENS_OUT}
    usage["total_tokens"] = TOKENS_IN + TOKENS_OUT
    head = {"id": "m", "object": "chat.completion", "created": 0, "model": request["model"]}
    return Response(head | {"choices": [choice], "usage": usage})
