"""A plain tool loop on the `openai` client."""

import inspect
import json
from collections.abc import Callable
from typing import Any

from openai import OpenAI
from shop import PROMPT, get_order, search_policies

TOOLS: dict[str, Callable[..., object]] = {
    "search_policies": search_policies,
    "get_order": get_order,
}

client = OpenAI()


def schema(name: str) -> Any:
    strings = {each: {"type": "string"} for each in inspect.signature(TOOLS[name]).parameters}
    parameters = {"type": "object", "properties": strings, "required": [*strings]}
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


def result_of(name: str, arguments: str) -> str:
    try:
        return json.dumps(TOOLS[name](**json.loads(arguments)))
    except ConnectionError as error:
        return json.dumps({"error": str(error)})


def answer(question: str) -> str:
    messages: list[Any] = [{"role": "system", "content": PROMPT}]
    messages.append({"role": "user", "content": question})
    for _ in range(8):
        completion = client.chat.completions.create(
            model="gpt-4o-mini", messages=messages, tools=[schema(name) for name in TOOLS]
        )
        reply = completion.choices[0].message
        if not reply.tool_calls:
            return reply.content or ""
        messages.append(reply)
        for call in reply.tool_calls:
            assert call.type == "function"
            result = result_of(call.function.name, call.function.arguments)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    raise RuntimeError("the model was still calling tools after 8 rounds")
