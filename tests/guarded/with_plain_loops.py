"""Loops that call their own functions. Each imports its client only when it is asked."""

import json

from guarded import shop

PROMPT = "You are a shop's support assistant."


def find_policy(query):
    return shop.search_policies(query)


def pay_back(order):
    return shop.send_refund(order)


def on_openai(question, tools=(find_policy,)):
    from openai import OpenAI

    by_name = {tool.__name__: tool for tool in tools}
    offered = [{"type": "function", "function": {"name": name}} for name in by_name]
    messages = [{"role": "system", "content": PROMPT}, {"role": "user", "content": question}]
    with OpenAI() as client:
        while True:
            completion = client.chat.completions.create(
                model="gpt-4o-mini", messages=messages, tools=offered
            )
            messages.append(reply := completion.choices[0].message)
            if not reply.tool_calls:
                return reply.content
            for call in reply.tool_calls:
                result = by_name[call.function.name](**json.loads(call.function.arguments))
                told = {"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)}
                messages.append(told)


def on_anthropic(question, tools=(find_policy,)):
    from anthropic import Anthropic

    by_name = {tool.__name__: tool for tool in tools}
    offered = [{"name": name, "input_schema": {"type": "object"}} for name in by_name]
    messages = [{"role": "user", "content": question}]
    with Anthropic() as client:
        while True:
            reply = client.messages.create(
                model="claude-haiku-4-5",
                max_tokens=200,
                system=PROMPT,
                messages=messages,
                tools=offered,
            )
            if reply.stop_reason != "tool_use":
                return reply.content[0].text
            results = [
                {
                    "type": "tool_result",
                    "tool_use_id": call.id,
                    "content": json.dumps(by_name[call.name](**call.input)),
                }
                for call in reply.content
            ]
            messages.append({"role": "assistant", "content": reply.content})
            messages.append({"role": "user", "content": results})
