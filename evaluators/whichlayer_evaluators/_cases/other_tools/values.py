"""Other tools' values as cells. Each function gives them by column."""

import json
import re
from collections.abc import Iterator

from whichlayer_evaluators._cases.other_tools.mapping import UNUSED, Record
from whichlayer_evaluators._cases.tables import is_blank, json_value, parse_literal, plain_text

_USERS = ("user", "human")


def inside(value: object, *keys: str) -> object:
    """What stands under these keys, in snake case or camel case. None where one is missing."""
    for key in keys:
        camel = re.sub("_(.)", lambda found: found[1].upper(), key)
        value = value.get(key, value.get(camel)) if isinstance(value, dict) else None
    return value


def items(value: object) -> list[object]:
    """A list's items, also where a sheet's cell spells the list. Anything else is one item."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        value = parse_literal(value.strip()) or value
    return value if isinstance(value, list) else [] if is_blank(value) else [value]


def passages(column: str, value: object) -> Record:
    """One text is one passage, whatever separators it holds."""
    if isinstance(value, dict) and column == "contexts" and "citations" in value:
        return {column: items(value["citations"])}
    return {UNUSED: "it is no text"} if isinstance(value, dict) else {column: items(value)}


def question(value: object) -> Record:
    """Of messages, the user's last is the question and those before it are the history."""
    if not isinstance(value, list | dict):
        is_file = plain_text(value).startswith("file://")
        return {UNUSED: "other files are not followed"} if is_file else {"question": value}
    *history, last = [_message(item) for item in items(value)] or [{}]
    if last.get("role") not in _USERS:
        return {UNUSED: "it is no text, and no list of messages that ends with the user's"}
    return {"question": _text(last.get("content")), **({"history": history} if history else {})}


def reply(column: str, value: object) -> Record:
    """A text, alternative references, a message, or the last of several messages."""
    if not isinstance(value, list | dict):
        return {column: [value] if column == "expected_answer" else value}
    if column == "expected_answer" and not any(isinstance(v, list | dict) for v in items(value)):
        return {column: value}
    messages = [_message(item) for item in items(value)]
    if not (messages and messages[-1].get("role") and (text := _text(messages[-1].get("content")))):
        return {UNUSED: "it is no text, and no message with one"}
    has_calls = any(message.get("tool_calls") for message in messages)
    return reply(column, text) | (
        {UNUSED: "its tool calls are no labels, so only its last text counts"} if has_calls else {}
    )


def only_text(column: str, value: object) -> Record:
    """Under a name that says nothing, a list may as well be a route as alternatives."""
    return {UNUSED: "it is no text"} if isinstance(value, list) else reply(column, value)


def _message(item: object) -> Record:
    """With `role` and `content`, from any of the forms that LangChain and Azure save."""
    match item:
        case [str(role), str(content)]:
            return {"role": role, "content": content}
        case {"type": str(role), "data": dict(fields)}:
            return _message({**fields, "role": role})
        case {"id": [*_, str(kind)], "kwargs": dict(fields)}:
            return _message({**fields, "role": kind.removesuffix("Message").lower()})
        case dict(fields):
            return fields | {"role": fields.get("role") or fields.get("type")}
    return {}


def _text(content: object) -> str:
    parts = content if isinstance(content, list) else [content]
    texts = (inside(part, "text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(plain_text(text) for text in texts if not is_blank(text))


def spoken_part(column: str, part: object) -> Record:
    """A part of a Gemini message. The model's thoughts are no part of a reference."""
    if inside(part, "thought"):
        return {}
    text = inside(part, "text")
    return {UNUSED: "a part of it is no text"} if text is None else {column: text}


def expected_calls(calls: object) -> Record:
    if not items(calls) or calls == "[]":
        return {UNUSED: "it expects no call at all. To forbid a tool, give forbidden_tools"}
    return {"expected_tools": list(map(_call, items(calls)))}


def expected_call(call: object) -> Record:
    return {"expected_tools": [_call(call)]}


def _call(call: object) -> object:
    """A call in another form is passed on, so that the column's reader refuses it by name."""
    for name, arguments in (("name", "args"), ("tool_name", "tool_input")):
        if inside(call, name) and inside(call, arguments) is not None:
            return {"name": inside(call, name), "arguments": inside(call, arguments)}
    if isinstance(call, dict):
        filled = {key: value for key, value in call.items() if value is not None}
        return {"name" if key == "tool_name" else key: value for key, value in filled.items()}
    return call


def rubric(value: object) -> Record:
    text = inside(value, "rubric_content", "text_property")
    if text and inside(value, "type") in (None, "FINAL_RESPONSE_QUALITY"):
        return {"full_marks": text}
    return {UNUSED: "only a rubric for the final response is used"}


def azure_log(messages: object) -> Record:
    """In OpenAI's form. What a reply's `context` holds was retrieved."""
    log = [each for message in items(messages) for each in _in_openais_form(message)]
    contexts = [passages("contexts", inside(message, "context")) for message in items(messages)]
    texts = [text for context in contexts for text in items(context.get("contexts"))]
    cells: Record = {"messages": log, "contexts": texts} if texts else {"messages": log}
    if any(UNUSED in context for context in contexts):
        cells[UNUSED] = "a message's context is no text"
    if any(inside(message, "ground_truth") for message in items(messages)):
        cells[UNUSED] = "no column stands for a single message's ground_truth"
    return cells


def _in_openais_form(message: object) -> Iterator[object]:
    if not (isinstance(message, dict) and isinstance(parts := message.get("content"), list)):
        yield message
        return
    results = [part for part in parts if inside(part, "type") == "tool_result"]
    for part in results:
        yield message | {"content": inside(part, "tool_result")}
    calls = [part for part in parts if inside(part, "type") == "tool_call"]
    if calls:
        words = [part for part in parts if part not in calls]
        yield message | {"content": words, "tool_calls": list(map(_openais_call, calls))}
    elif not results:
        yield message


def _openais_call(part: object) -> object:
    if whole := inside(part, "tool_call"):
        return whole
    arguments = inside(part, "arguments") or {}
    if not isinstance(arguments, str):
        arguments = json.dumps(json_value(arguments), ensure_ascii=False)
    function = {"name": inside(part, "name"), "arguments": arguments}
    return {"id": inside(part, "tool_call_id"), "type": "function", "function": function}


def graded_documents(labels: object) -> Record:
    return {"relevant_docs": _renamed(labels, document_id="id", query_relevance_label="grade")}


def scored_documents(hits: object) -> Record:
    """Azure ranks them by their scores, and we by their order."""

    def score(hit: object) -> float:
        number = json_value(inside(hit, "score"))
        return number if isinstance(number, int | float) else 0

    return {"documents": sorted(_renamed(hits, relevance_score="score"), key=score, reverse=True)}


def _renamed(records: object, **names: str) -> list[object]:
    return [
        {names.get(key, key): value for key, value in each.items()}
        if isinstance(each, dict)
        else each
        for each in items(records)
    ]


def bedrock_references(responses: object) -> Record:
    texts = [text for each in items(responses) if (text := _text(inside(each, "content")))]
    if len(texts) < len(items(responses)):
        return {UNUSED: "a reference has no text under 'content'"}
    return {"expected_answer": texts}


def bedrock_documents(hits: object) -> Record:
    return {
        "documents": [
            {
                "id": _address(hit) or inside(hit, "name"),
                "text": inside(hit, "content", "text") or "",
                "score": inside(hit, "score"),
                "metadata": inside(hit, "metadata"),
            }
            for hit in items(hits)
        ]
    }


def bedrock_citation(citation: object) -> Record:
    """Those with no location are left, since Bedrock's own format invites placeholders there."""
    claim = inside(citation, "generated_response_part", "text_response_part", "text")
    addresses = list(map(_address, items(inside(citation, "retrieved_references"))))
    if not all(addresses):
        return {UNUSED: "a citation gives no location of its document"}
    return {"citations": [{"id": address, "claim": claim} for address in addresses]}


def _address(hit: object) -> object:
    """Each kind of data source has its own key, such as s3Location or webLocation."""
    location = inside(hit, "location")
    places = location.values() if isinstance(location, dict) else ()
    found = (inside(place, key) for place in places for key in ("uri", "url", "id"))
    return next(filter(None, found), None)
