"""Messages as other libraries record them: OpenAI, LangChain, LlamaIndex and GenAI shapes."""

from collections.abc import Mapping, Sequence
from typing import Any

from whichlayer_collector._dialects.values import as_text, parsed
from whichlayer_collector._trace import Turn

_ROLES = {
    "human": "user",
    "ai": "assistant",
    "model": "assistant",
    "chatbot": "assistant",
    "developer": "system",
    "function": "tool",
}
_KNOWN_ROLES = frozenset({"user", "assistant", "system", "tool"})
_CALLS = frozenset({"tool_call", "tool-call", "tool_use", "function_call"})
_RESULTS = frozenset({"tool_call_response", "tool-result", "tool_result"})
_TEXTS = frozenset({"text", "input_text", "output_text", "refusal", "None"})
_LIST_KEYS = ("messages", "choices", "generations", "message")
_QUESTION_KEYS = (
    *("question", "query", "query_str", "user_msg", "user_input", "user_query"),
    *("input", "prompt", "message", "text", "str_or_query_bundle"),
)
_ANSWER_KEYS = (
    *("answer", "final_answer", "response", "output", "result", "generation"),
    *("text", "content", "completion"),
)
_HISTORY_KEYS = ("history", "chat_history")
_DEEPEST = 8


def read_messages(value: object) -> tuple[Turn, ...]:
    """The messages in a list, an envelope or its JSON; none where it holds something else.

    Roles become user, assistant, system or tool. Reasoning is left out, and a message that calls
    a tool is a `tool_call` whatever it also says, because it is no answer.
    """
    return tuple(_turns(parsed(value), _DEEPEST))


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
    if isinstance(value, Mapping) and _turn(value) is None:
        inners = [value.get(key) for key in (*_ANSWER_KEYS, "outputs")]
        for inner in inners:
            if answer := _answer(inner, depth - 1):
                return answer
    return answer_text(turns)


def _turns(value: Any, depth: int) -> list[Turn]:
    if not depth:
        return []
    if isinstance(value, list | tuple):
        if len(value) == 2 and isinstance(value[1], str) and (role := _role(value[0])):
            return [Turn(role, value[1])]
        return [turn for item in value for turn in _turns(item, depth - 1)]
    if not isinstance(value, Mapping):
        return []
    if turn := _turn(value):
        return [turn]
    return next(filter(None, (_turns(value.get(key), depth - 1) for key in _LIST_KEYS)), [])


def _turn(message: Mapping[str, Any]) -> Turn | None:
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
    parts = body if isinstance(body, list | tuple) else [body]
    kinds = {_kind(part) for part in parts if isinstance(part, Mapping)}
    if kinds & _CALLS or fields.get("tool_calls"):
        role = "tool_call"
    elif kinds & _RESULTS and not (role == "user" and "text" in kinds):
        role = "tool"
    return Turn(role, "\n".join(filter(None, map(_said, parts))))


def _role(name: object) -> str | None:
    if not isinstance(name, str):
        return None
    name = name.lower().removesuffix("chunk").removesuffix("message")
    name = _ROLES.get(name, name)
    return name if name in _KNOWN_ROLES else None


def _kind(part: Mapping[str, Any]) -> str:
    return str(part.get("type") or part.get("block_type"))


def _said(part: object) -> str | None:
    if not isinstance(part, Mapping):
        return part if isinstance(part, str) else None
    kind = _kind(part)
    if kind in _RESULTS:
        keys = ("response", "result", "output", "content")
    elif kind in _TEXTS:
        keys = ("content", "text", "refusal", "value")
    else:
        return None
    return next(filter(None, (as_text(part.get(key)) for key in keys)), None)
