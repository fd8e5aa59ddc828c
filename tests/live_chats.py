"""Live conversations with tool calls, as the SDK sends them."""

import json

from live_traffic import _said, _span, send
from whichlayer import _attributes as names
from whichlayer_evaluators._model import ToolCall

REFUND = ToolCall(name="refund", arguments={"order": "1042", "to": "card"})


def refund_chat(order):
    """Each turn is a question, a reply and its calls: a name, if it reads, input and output."""
    find = "find_order", True, {"order": order}, {"total": "$45.50", "paid_with": "card"}
    why = "the parcel came late and the box was badly torn"
    refund = "refund", False, {"order": order, "to": "card", "why": why}, {"fee": "$3.25"}
    return [
        ("Hello", "Hello! How can I help?"),
        (f"Refund order {order}.", "The total is $45.50. Shall I refund it?", find),
        ("Yes.", "The fee is $3.25.", refund),
    ]


def store_chat(store, first, *turns, session=None):
    """Its traces are numbered from `first`."""
    for number, (question, reply, *calls) in enumerate(turns, first):
        agent = {
            names.KIND: "agent",
            names.NAME: "support",
            names.SPAN_COUNT: 1 + len(calls),
            names.INPUT_MESSAGES: _said("user", question),
            names.OUTPUT_MESSAGES: _said("assistant", reply),
            names.CONVERSATION: session or f"chat {first}",
        }
        spans = [_span(number, 1, b"", agent)]
        for place, (name, reads, arguments, result) in enumerate(calls, 2):
            tool = {
                names.KIND: "tool",
                names.NAME: name,
                names.TOOL_ARGUMENTS: json.dumps(arguments),
                names.TOOL_RESULT: json.dumps(result),
            }
            spans.append(span := _span(number, place, (1).to_bytes(8), tool))
            if reads is not None:
                span.attributes.add(key=names.READ_ONLY).value.bool_value = reads
        send(store, spans)
    store.summaries.refresh()
