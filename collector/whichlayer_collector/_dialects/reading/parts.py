"""The parts of a message, in the forms of GenAI, OpenAI, Anthropic, Gemini, Bedrock and Vercel."""

from collections.abc import Mapping
from typing import Any

from whichlayer_collector._dialects.reading.tool_calls import Call, arguments_of
from whichlayer_collector._dialects.reading.values import as_text, first_value, mapping, string

_CALLS = frozenset({"tool_call", "tool-call", "tool_use", "function_call"})
_RESULTS = frozenset({"tool_call_response", "tool-result", "tool_result"})
_TEXTS = frozenset({"text", "input_text", "output_text", "refusal", "None"})
# Gemini and Bedrock give a part no type, and name its kind by a key.
_CALL_KEYS = ("function_call", "functionCall", "toolUse")
_RESULT_KEYS = ("function_response", "functionResponse", "toolResult")
_ID_KEYS = ("toolCallId", "toolUseId", "tool_use_id", "tool_call_id", "id")


def read_part(part: object) -> str | Call | None:
    """Its text, or the call or result that it is. None for any other, such as reasoning."""
    if not isinstance(part, Mapping):
        return string(part)
    kind = str(part.get("type") or part.get("block_type"))
    if kind in _CALLS:
        return read_request(part)
    if kind in _RESULTS:
        return _result(part)
    if kind not in _TEXTS or part.get("thought") is True:
        return None
    if request := mapping(first_value(part, *_CALL_KEYS)):
        return read_request(request)
    if result := mapping(first_value(part, *_RESULT_KEYS)):
        return _result(result)
    texts = (as_text(part.get(key)) for key in ("content", "text", "refusal", "value"))
    return next(filter(None, texts), None)


def read_request(fields: Mapping[str, Any]) -> Call:
    function = mapping(fields.get("function")) or fields
    return Call(
        string(first_value(fields, *_ID_KEYS)),
        string(first_value(function, "name", "toolName")),
        arguments_of(first_value(function, "arguments", "args", "input")),
    )


def _result(fields: Mapping[str, Any]) -> Call:
    return Call(
        string(first_value(fields, *_ID_KEYS)),
        string(first_value(fields, "name", "toolName")),
        result=as_text(first_value(fields, "response", "result", "output", "content")),
        is_result=True,
    )
