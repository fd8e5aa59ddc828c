"""Chat Completions as servers really speak it: what they refuse, and what they send."""

import json
import re
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from whichlayer_evaluators._scoring.judges.client.replies import encodable

Messages = Sequence[Mapping[str, str]]
Schema = Mapping[str, Any] | None
"""None asks for plain text."""

NO_TEMPERATURE = "no temperature"
OTHER_TOKEN_LIMIT = "max_completion_tokens"
NO_SCHEMA = "no JSON schema"
NO_FORMAT = "no response_format"

_NAMES_FORMAT = re.compile(r"response_format|json_schema|json_object|structured output", re.I)
_TOO_LONG = re.compile(r"context[ _](length|size|window)|prompt is too long", re.I)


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


def is_too_long(complaint: str) -> bool:
    return bool(_TOO_LONG.search(complaint))


def adjustment_for(complaint: str, made: Collection[str]) -> str | None:
    """The next change that might satisfy a server, judged by the parameter that it names."""
    if is_too_long(complaint):
        return None
    about_format = _NAMES_FORMAT.search(complaint)
    remedies = {
        NO_TEMPERATURE: "temperature" in complaint.lower(),
        # A complaint about its size is no reason to use a name that some servers ignore.
        OTHER_TOKEN_LIMIT: "max_tokens" in complaint and "too large" not in complaint,
        NO_SCHEMA: about_format,
        NO_FORMAT: about_format,
    }
    return next((name for name, fits in remedies.items() if fits and name not in made), None)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a server asks for, which it may give as a date."""
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None


def complaint_in(body: str) -> str:
    """An error's message, with the code and the parameter that it names."""
    with suppress(ValueError, RecursionError, AttributeError):
        whole = json.loads(body)
        error = whole.get("error", whole)
        if isinstance(error, str):
            return error
        labels = dict.fromkeys(str(error[k]) for k in ("param", "code", "type") if error.get(k))
        if error.get("message"):
            return str(error["message"]) + (f" ({', '.join(labels)})" if labels else "")
    return body


class _Part(BaseModel):
    type: str = "text"
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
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
    input_tokens: int | None
    output_tokens: int | None


def completion_in(body: str) -> Completion | None:
    try:
        read = _Body.model_validate(json.loads(body))
    except (ValidationError, ValueError, RecursionError):
        return None
    choice, usage = read.choices[0], read.usage or _Usage()
    text = choice.message.content or ""
    if not isinstance(text, str):
        text = "".join(part.text for part in text if part.type == "text")
    filtered = "stopped by a content filter" if choice.finish_reason == "content_filter" else ""
    # No prompt has 0 tokens: that is a server which does not count.
    sent, received = (
        usage.prompt_tokens or None,
        usage.completion_tokens if usage.prompt_tokens else None,
    )
    if sent and received is not None:
        # Some providers bill thinking that they count only in the total.
        received = max(received, (usage.total_tokens or 0) - sent)
    refusal = encodable(choice.message.refusal or filtered) or None
    return Completion(encodable(text), refusal, choice.finish_reason == "length", sent, received)
