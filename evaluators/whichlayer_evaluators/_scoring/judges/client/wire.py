"""Chat Completions as servers really speak it: what they refuse, and what they send."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from whichlayer_evaluators._scoring.judges.client.complaints import (
    TOO_MUCH_ROOM,
    Meaning,
    complaint_in,
    meaning_of,
)
from whichlayer_evaluators._scoring.judges.client.replies import encodable

Messages = Sequence[Mapping[str, str]]
Schema = Mapping[str, Any] | None
"""None asks for plain text."""

NO_TEMPERATURE = "no temperature"
OTHER_TOKEN_LIMIT = "max_completion_tokens"
LESS_ROOM = "lower max_tokens"
NO_SCHEMA = "no JSON schema"
NO_FORMAT = "no response_format"

_NAMES_FORMAT = re.compile(r"response_format|json_schema|json_object|structured output", re.I)


def parameters(
    temperature: float, room: int, schema: Schema, adjustments: Collection[str]
) -> dict[str, Any]:
    made: dict[str, Any] = {}
    made[OTHER_TOKEN_LIMIT if OTHER_TOKEN_LIMIT in adjustments else "max_tokens"] = room
    if NO_TEMPERATURE not in adjustments:
        made["temperature"] = temperature
    if schema is None:
        return made
    if NO_SCHEMA not in adjustments:
        described = {"name": "reply", "strict": True, "schema": schema}
        made["response_format"] = {"type": "json_schema", "json_schema": described}
    elif NO_FORMAT not in adjustments:
        made["response_format"] = {"type": "json_object"}
    return made


def adjustment_for(complaint: str, made: Collection[str]) -> str | None:
    """The next change that might satisfy a server, judged by the parameter that it names."""
    about_format = _NAMES_FORMAT.search(complaint)
    remedies = {
        NO_TEMPERATURE: "temperature" in complaint.lower(),
        # A complaint about its size is no reason to use a name that some servers ignore.
        OTHER_TOKEN_LIMIT: "max_tokens" in complaint and not TOO_MUCH_ROOM.search(complaint),
        NO_SCHEMA: about_format,
        NO_FORMAT: about_format,
    }
    return next((name for name, fits in remedies.items() if fits and name not in made), None)


class _Part(BaseModel):
    type: str = "text"
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message | None = None
    """Gemini sends none for a reply that it filtered or that ran out of room."""
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = Field(None, ge=0)
    completion_tokens: int | None = Field(None, ge=0)
    total_tokens: int | None = None


class _Body(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    refusal: str | None
    cut: bool
    room: int
    """The `max_tokens` of its request."""
    input_tokens: int | None
    output_tokens: int | None


def completion_in(status: int, body: str, room: int) -> Completion | None:
    if status != 200:
        # A model whose thinking takes all the room may answer 400, in place of an empty reply.
        ran_out = meaning_of(complaint_in(body)) is Meaning.RAN_OUT_OF_ROOM
        return Completion("", None, True, room, None, None) if ran_out else None
    try:
        read = _Body.model_validate(json.loads(body))
    except (ValidationError, ValueError, RecursionError):
        return None
    choice, usage = read.choices[0], read.usage or _Usage()
    message, finish = choice.message or _Message(), choice.finish_reason or ""
    if choice.message is None and not finish:
        return None
    text = message.content or ""
    if not isinstance(text, str):
        text = "".join(part.text for part in text if part.type == "text")
    filtered = "stopped by a content filter" if finish.startswith("content_filter") else ""
    # No prompt has 0 tokens: that is a server which does not count.
    sent, received = (
        usage.prompt_tokens or None,
        usage.completion_tokens if usage.prompt_tokens else None,
    )
    if sent and received is not None:
        # Some providers bill thinking that they count only in the total.
        received = max(received, (usage.total_tokens or 0) - sent)
    refusal = encodable(message.refusal or filtered) or None
    return Completion(encodable(text), refusal, finish == "length", room, sent, received)
