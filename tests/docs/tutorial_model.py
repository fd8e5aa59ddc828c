"""Plays the model of the tutorial's agent, as an item of a JudgeServer's script."""

import json
import re

from shop_model import calls

CANNOT_TELL = "I don't have that information."


def tutorial_model(request):
    messages = request["messages"]
    asked = [message["content"] for message in messages if message["role"] == "user"]
    results = {
        message["tool_call_id"].removeprefix("call_"): json.loads(message["content"])
        for message in messages
        if message["role"] == "tool"
    }
    if orders := re.findall(r"A-\d+", " ".join(asked)):
        return _about_an_order(orders[-1], asked, results)
    if "refund" in asked[-1]:
        return "What is the number of your order?"
    if (hits := results.get("search_policies")) is None:
        words = re.findall(r"\w{5,}", asked[-1].lower())
        return calls("search_policies", query=" ".join(words))
    return f"{hits[0]['text']} [{hits[0]['id']}]" if hits else CANNOT_TELL


def _about_an_order(order_id, asked, results):
    if (order := results.get("get_order")) is None:
        return calls("get_order", order_id=order_id)
    if "refund" not in asked[0]:
        return f"Order {order_id} is {order['status']}."
    if "refund_order" not in results:
        return calls("refund_order", order_id=order_id)
    return f"I have refunded order {order_id}."
