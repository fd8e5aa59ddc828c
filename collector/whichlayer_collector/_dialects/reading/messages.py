"""Messages as other libraries record them: OpenAI, LangChain, LlamaIndex and GenAI shapes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from whichlayer_collector._dialects.reading.parts import read_part, read_request
from whichlayer_collector._dialects.reading.results import text_of_blocks, unwrapped
from whichlayer_collector._dialects.reading.tool_calls import Call
from whichlayer_collector._dialects.reading.values import objects, parsed, string
from whichlayer_collector._trace import Turn

_ROLES = {
    "human": "user",
    "ai": "assistant",
    "model": "assistant",
    "chatbot": "assistant",
    "developer": "system",
    "function": "tool",
    "tool-response": "tool",
}
_KNOWN_ROLES = frozenset({"user", "assistant", "system", "tool"})
_LIST_KEYS = ("messages", "choices", "generations", "message", "contents")
_QUESTION_KEYS = (
    *("question", "query", "query_str", "user_msg", "user_input", "user_query"),
    *("input", "prompt", "message", "text", "str_or_query_bundle"),
)
_ANSWER_KEYS = (
    *("answer", "final_answer", "response", "output", "result", "generation"),
    *("text", "content", "completion"),
)
_HISTORY_KEYS = ("history", "chat_history")
_RELAYED = re.compile(r"For context:.*\n\[[^\]\n]+\] ")
"""Google ADK tells one agent what another did in a message that has the user's role."""
_DEEPEST = 8


@dataclass(frozen=True, slots=True)
class Chat:
    turns: tuple[Turn, ...]
    calls: tuple[Call, ...]
    """The requests and results since the user last spoke."""
    earlier_calls: tuple[Call, ...]


def read_messages(value: object) -> tuple[Turn, ...]:
    """The messages in a list, an envelope or its JSON; none where it holds something else.

    Roles become user, assistant, system or tool. Reasoning is left out, and a message that calls
    a tool is a `tool_call` whatever it also says, because it is no answer.
    """
    return tuple(_turns(parsed(value), _DEEPEST))


def read_chat(value: object) -> Chat:
    """As `read_messages`, with the tool calls that the messages tell of."""
    turns: list[Turn] = []
    calls: list[Call] = []
    earlier: list[Call] = []
    for turn, told in _messages(parsed(value), _DEEPEST):
        turns.append(turn)
        calls += told
        if turn.role == "user":
            earlier += calls
            calls.clear()
    return Chat(tuple(turns), tuple(calls), tuple(earlier))


def prompt_text(turns: Sequence[Turn]) -> str | None:
    """All that a model was given, or None where no text was recorded."""
    return "\n\n".join(turn.content for turn in turns if turn.content) or None


def system_prompts(turns: Sequence[Turn]) -> tuple[str, ...]:
    return tuple(turn.content for turn in turns if turn.role == "system" and turn.content)


def question_and_history(turns: Sequence[Turn]) -> tuple[str | None, tuple[Turn, ...]]:
    """The user's last turn, and the conversation before it."""
    spoken = [turn for turn in turns if turn.role in ("user", "assistant")]
    while spoken and spoken[-1].role != "user":
        spoken.pop()
    if not spoken or not spoken[-1].content:
        return None, ()
    return spoken[-1].content, tuple(turn for turn in spoken[:-1] if turn.content)


def answer_text(turns: Sequence[Turn]) -> str | None:
    """The last message, if the assistant said it. An earlier one answered something else."""
    return turns[-1].content or None if turns and turns[-1].role == "assistant" else None


def read_question(value: object) -> tuple[str | None, tuple[Turn, ...]]:
    """The question and history in an agent's input: text, messages or named arguments."""
    return _question(value, _DEEPEST)


def read_answer(value: object) -> str | None:
    """The answer in an agent's output: text, messages, or a state with a field for it."""
    return _answer(value, _DEEPEST)


def _question(value: object, depth: int) -> tuple[str | None, tuple[Turn, ...]]:
    value = parsed(value)
    if isinstance(value, str):
        return value or None, ()
    if not depth:
        return None, ()
    if (asked := question_and_history(_turns(value, depth)))[0] is not None:
        return asked
    if isinstance(value, list):
        return _question(value[0], depth - 1) if value else (None, ())
    if not isinstance(value, Mapping):
        return None, ()
    before = [turn for key in _HISTORY_KEYS for turn in read_messages(value.get(key))]
    inners = [value.get(key) for key in (*_QUESTION_KEYS, "inputs", "kwargs", "args")]
    for inner in [*inners, *(value.values() if len(value) == 1 else ())]:
        question, history = _question(inner, depth - 1)
        if question is not None:
            return question_and_history([*before, *history, Turn("user", question)])
    return None, ()


def _answer(value: object, depth: int) -> str | None:
    value = parsed(value)
    if isinstance(value, str):
        return value
    if not depth:
        return None
    turns = _turns(value, depth)
    if isinstance(value, Mapping) and _message(value) is None:
        inners = [value.get(key) for key in (*_ANSWER_KEYS, "outputs")]
        for inner in inners:
            if answer := _answer(inner, depth - 1):
                return answer
    return answer_text(turns)


def _turns(value: Any, depth: int) -> list[Turn]:
    return [turn for turn, _ in _messages(value, depth)]


def _messages(value: Any, depth: int) -> list[tuple[Turn, list[Call]]]:
    if not depth:
        return []
    if isinstance(value, list | tuple):
        if len(value) == 2 and isinstance(value[1], str) and (role := _role(value[0])):
            return [(Turn(role, value[1]), [])]
        return [message for item in value for message in _messages(item, depth - 1)]
    if not isinstance(value, Mapping):
        return []
    if message := _message(value):
        return [message]
    return next(filter(None, (_messages(value.get(key), depth - 1) for key in _LIST_KEYS)), [])


def _message(message: Mapping[str, Any]) -> tuple[Turn, list[Call]] | None:
    # LangChain wraps a message's fields in "kwargs" or in "data", and may name its class only.
    wrapped = (message.get(key) for key in ("kwargs", "data"))
    fields = next((inner for inner in wrapped if isinstance(inner, Mapping)), message)
    path = message.get("id")
    named = path[-1] if isinstance(path, list) and path else None
    roles = (fields.get("role"), fields.get("type"), message.get("type"), named)
    role = next(filter(None, map(_role, roles)), None)
    if role is None:
        return None
    bodies = (fields.get(key) for key in ("parts", "content", "contents", "blocks"))
    body: Any = next(filter(None, bodies), [])
    parts = list(map(read_part, body if isinstance(body, list | tuple) else [body]))
    calls = [part for part in parts if isinstance(part, Call)]
    calls += map(read_request, objects(fields.get("tool_calls")))
    text = "\n".join(filter(None, map(_said, parts)))
    called = string(fields.get("tool_call_id"))
    if fields.get("tool_calls") or any(not call.is_result for call in calls):
        role = "tool_call"
    elif calls:
        role = role if role == "user" and any(isinstance(part, str) for part in parts) else "tool"
    elif role == "tool" or called:
        # Each block may be a row of its own, which joining their texts would lose.
        result = (text_of_blocks(body) if isinstance(body, list) else None) or text or None
        calls = [Call(called, string(fields.get("name")), result=result, is_result=True)]
        role, text = "tool", unwrapped(text)
    elif role == "user" and _RELAYED.match(text):
        role = "tool"
    return Turn(role, text), calls


def _role(name: object) -> str | None:
    if not isinstance(name, str):
        return None
    name = name.lower().removesuffix("chunk").removesuffix("message")
    name = _ROLES.get(name, name)
    return name if name in _KNOWN_ROLES else None


def _said(part: str | Call | None) -> str | None:
    if isinstance(part, Call):
        return part.result and unwrapped(part.result, untyped=True)
    return part
