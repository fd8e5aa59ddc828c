"""A plain tool loop on the `openai` client, which gives refunds. See docs/tutorial.md."""

import inspect
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from openai import OpenAI
from openai.types.chat import ChatCompletionFunctionToolParam

import whichlayer as wl

client = OpenAI()

PROMPT = """You are a shop's support assistant. Only a delivered order can be refunded.
Before a refund, ask which of the customer's payment methods it should go to.
If your tools cannot do what the customer wants, transfer them to a person."""
ORDERS = {
    "A-1042": {"item": "kettle", "total": "$49.00", "status": "delivered", "customer": "C-77"},
    "A-1043": {"item": "teapot", "total": "$32.00", "status": "in transit", "customer": "C-77"},
}
PAYMENT_METHODS = {"C-77": ["card_4451", "paypal_8830"]}


@wl.tool(read_only=True)
def get_order(order_id: str) -> dict[str, str]:
    """Look up an order."""
    return {"id": order_id, **ORDERS[order_id]} if order_id in ORDERS else {"error": "not found"}


@wl.tool(read_only=True)
def list_payment_methods(customer: str) -> list[str]:
    """List the ids of a customer's payment methods."""
    return PAYMENT_METHODS.get(customer, [])


# In an evaluation the stub answers in its place, so no money moves.
@wl.tool(read_only=False, stub={"status": "refunded"})
def refund_order(order_id: str, payment_method: str) -> dict[str, str]:
    """Refund an order in full, to the payment method with this id."""
    with Path("refunds.log").open("a", encoding="utf-8") as ledger:
        print(order_id, payment_method, file=ledger)
    return {"status": "refunded"}


@wl.tool(read_only=False, stub={"status": "transferred"})
def transfer_to_human(summary: str) -> dict[str, str]:
    """Pass the conversation to a person."""
    with Path("transfers.log").open("a", encoding="utf-8") as queue:
        print(summary, file=queue)
    return {"status": "transferred"}


TOOLS: dict[str, Callable[..., object]] = {
    tool.__name__: tool
    for tool in (get_order, list_payment_methods, refund_order, transfer_to_human)
}


def schema(name: str) -> ChatCompletionFunctionToolParam:
    strings = {each: {"type": "string"} for each in inspect.signature(TOOLS[name]).parameters}
    parameters: dict[str, object] = {
        "type": "object",
        "properties": strings,
        "required": [*strings],
    }
    description = TOOLS[name].__doc__ or ""
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


@wl.agent
def support(question: str, history: Sequence[Any] = (), model: str = "gpt-4o-mini") -> str:
    messages: list[Any] = [{"role": "system", "content": PROMPT}, *history]
    messages.append({"role": "user", "content": question})
    for _ in range(8):
        completion = client.chat.completions.create(
            model=model, messages=messages, tools=[schema(name) for name in TOOLS]
        )
        reply = completion.choices[0].message
        if not reply.tool_calls:
            return reply.content or ""
        messages.append(reply)
        for call in reply.tool_calls:
            assert call.type == "function"
            result = TOOLS[call.function.name](**json.loads(call.function.arguments))
            messages.append(
                {"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)}
            )
    raise RuntimeError("the model was still calling tools after 8 rounds")
