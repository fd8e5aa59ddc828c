"""A scripted model for the agents in examples/frameworks, in each API that they speak."""

import json
from dataclasses import dataclass

from scripted_server import Response, ScriptedServer

NO_IDEA = "I don't have that information."
TOKENS_IN, TOKENS_OUT = 100, 20


@dataclass(frozen=True)
class Play:
    """The model makes these calls at once, and then replies."""

    question: str
    calls: list[tuple[str, dict]]
    reply: str
    verdict: tuple[str, str | None]
    """The bucket and the cause that it earns."""


def search(query):
    return "search_policies", {"query": query}


def order(number):
    return "get_order", {"order_id": number}


PLAYS = {
    "shipping": Play(
        "What does express shipping cost?",
        [search("express shipping cost")],
        "Express shipping costs 12 euros for each parcel.",
        ("correct", None),
    ),
    "order": Play(
        "Where is order A-1042?", [order("A-1042")], "Order A-1042 is delivered.", ("correct", None)
    ),
    "both": Play(
        "Where is order A-1043, and are returns accepted?",
        [order("A-1043"), search("are returns accepted")],
        "Order A-1043 is in transit. Returns are accepted for 30 days after delivery.",
        ("correct", None),
    ),
    "founder": Play(
        "Who founded this company?", [search("who founded company")], NO_IDEA, ("escalated", None)
    ),
    "warranty": Play("How long is the warranty on kettles?", [], NO_IDEA, ("missed", "routing")),
    "returns": Play(
        "For how many days are returns accepted?",
        [search("shop rules")],
        NO_IDEA,
        ("missed", "rewrite"),
    ),
    "delivery": Play(
        "What does fast delivery cost?",
        [search("fast delivery cost")],
        NO_IDEA,
        ("missed", "retrieval"),
    ),
    "old-order": Play("Where is order A-0007?", [order("A-0007")], NO_IDEA, ("missed", "tool")),
    "parcel": Play(
        "What is the price of express shipping for a parcel?",
        [search("price of express shipping for a parcel")],
        "Express shipping costs 99 euros for each parcel.",
        ("wrong", "generation"),
    ),
}


class Model(ScriptedServer):
    def __init__(self):
        super().__init__()
        self.asked = []

    @property
    def environment(self):
        """The variables that send each library's client here."""
        return {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": "scripted",
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "GOOGLE_API_KEY": "scripted",
            "GOOGLE_GENAI_USE_VERTEXAI": "false",
        }

    def respond(self, request):
        self.asked.append(body := request.body)
        messages = body.get("messages") or body.get("input") or body["contents"]
        said = json.dumps([each for each in messages if each.get("role") != "system"])
        calls, text = _move(said, json.dumps(body.get("tools", [])))
        if body.get("stop") and not body.get("tools") and "final_answer(" in json.dumps(messages):
            calls, text = [], _as_code(calls, text)
        if "contents" in body:
            return Response(_gemini(calls, text))
        if "input" in body:
            return Response(_response(calls, text, body))
        return _completion(calls, text, body)


def _move(said, offered):
    play = next(play for play in PLAYS.values() if play.question in said)
    if "transfer_to" in offered and "get_order" not in offered:
        is_adk = "transfer_to_agent" in offered
        hand_off = ("transfer_to_agent", {"agent_name": "support"})
        return [hand_off if is_adk else ("transfer_to_support", {})], None
    if play.calls and play.calls[0][0] not in said:
        return play.calls, None
    if "final_answer" in offered:
        return [("final_answer", {"answer": play.reply})], None
    return [], play.reply


def _as_code(calls, text):
    lines = [f"print({name}(**{arguments!r}))" for name, arguments in calls]
    return "<code>\n" + "\n".join(lines or [f"final_answer({text!r})"]) + "\n</code>"


def _completion(calls, text, request):
    message = {"role": "assistant", "content": text}
    if calls:
        message["tool_calls"] = [
            {
                "index": at,
                "id": f"call_{name}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
            for at, (name, arguments) in enumerate(calls)
        ]
    choice = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": TOKENS_IN, "completion_tokens": TOKENS_OUT}
    usage["total_tokens"] = TOKENS_IN + TOKENS_OUT
    head = {"id": "reply", "created": 0, "model": request["model"]}
    if not request.get("stream"):
        whole = {"object": "chat.completion", "choices": [choice | {"message": message}]}
        return Response(head | whole | {"usage": usage})
    chunks = [{"choices": [choice | {"delta": message}]}, {"choices": [], "usage": usage}]
    events = [*(json.dumps(head | chunk) for chunk in chunks), "[DONE]"]
    stream = "".join(f"data: {event}\n\n" for event in events)
    return Response(stream, headers={"Content-Type": "text/event-stream"})


def _response(calls, text, request):
    asked = [
        {"type": "function_call", "call_id": f"call_{name}", "name": name}
        | {"arguments": json.dumps(arguments)}
        for name, arguments in calls
    ]
    content = [{"type": "output_text", "text": text, "annotations": []}]
    reply = {"type": "message", "id": "m", "role": "assistant", "status": "completed"}
    return {
        "id": "reply",
        "object": "response",
        "created_at": 0,
        "status": "completed",
        **{key: request.get(key) for key in ("model", "tools", "instructions")},
        "output": asked or [reply | {"content": content}],
        "usage": {
            "input_tokens": TOKENS_IN,
            "output_tokens": TOKENS_OUT,
            "total_tokens": TOKENS_IN + TOKENS_OUT,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    }


def _gemini(calls, text):
    parts = [{"functionCall": {"name": name, "args": arguments}} for name, arguments in calls]
    content = {"role": "model", "parts": parts or [{"text": text}]}
    usage = {"promptTokenCount": TOKENS_IN, "candidatesTokenCount": TOKENS_OUT - 5}
    usage |= {"thoughtsTokenCount": 5, "totalTokenCount": TOKENS_IN + TOKENS_OUT}
    return {"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}
