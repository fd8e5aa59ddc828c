"""What a server's error says, and what that means for the request."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from typing import Any

_LEAST_ROOM = 256
# Further on, a message may quote the prompt, which may hold any of the words below.
_OPENING = 400
_LABELS = ("param", "code", "type", "status", "reason", "quotaId")


class Meaning(Enum):
    BAD_KEY = auto()
    NO_QUOTA = auto()
    UNUSABLE = auto()
    """The model exists, and cannot be run there."""
    FILTERED = auto()
    RAN_OUT_OF_ROOM = auto()
    TOO_LONG = auto()


_WORDINGS = {
    Meaning.BAD_KEY: r"API_KEY_INVALID|valid API key|API key expired|invalid Authorization header",
    Meaning.NO_QUOTA: (
        r"insufficient_quota|billing_hard_limit|credit balance|API usage limits|PerDayPerProject"
    ),
    Meaning.UNUSABLE: (
        r"requires more system memory|location is not supported"
        r"|^Model \S+ is enabled only for api versions"
    ),
    Meaning.FILTERED: r"content_filter|content management policy|content_policy_violation",
    Meaning.RAN_OUT_OF_ROOM: r"output limit was reached",
    Meaning.TOO_LONG: (
        r"context[ _](length|size|window|limit)|prompt is too long|maximum model length"
        r"|input token count.* exceeds"
    ),
}
TOO_MUCH_ROOM = re.compile(
    r"max_(completion_)?tokens.{0,40}(too large|above max|exceed| > \d|less than)|range of max_"
)
_CONTEXT = re.compile(r"context length is (\d{1,9})")
_PROMPT = re.compile(r"(?:\(|has )(\d{1,9}) (?:in the messages|input tokens)")


def complaint_in(body: str) -> str:
    """An error's message, with the codes and the parameter that it names."""
    with suppress(ValueError, RecursionError):
        error = json.loads(body)
        if isinstance(error, list) and error:
            error = error[0]
        if isinstance(error, dict):
            error = error.get("error") or error.get("detail") or error
        if isinstance(error, str):
            return error
        if isinstance(error, dict) and error.get("message"):
            labels = ", ".join(dict.fromkeys(_labels_in(error)))
            return str(error["message"])[:_OPENING] + (f" ({labels})" if labels else "")
    return body[:_OPENING]


def _labels_in(error: Any) -> Iterator[str]:
    """Google's most telling ones are among the details."""
    if isinstance(error, list):
        for item in error:
            yield from _labels_in(item)
    elif isinstance(error, dict):
        yield from (error[key] for key in _LABELS if error.get(key) and isinstance(error[key], str))
        yield from _labels_in([error.get("details"), error.get("violations")])


def meaning_of(complaint: str) -> Meaning | None:
    fitting = (key for key, wording in _WORDINGS.items() if re.search(wording, complaint, re.I))
    return next(fitting, None)


def smaller_room(complaint: str, room: int) -> int | None:
    """The `max_tokens` to try next, if `room` was too much and a useful amount may still fit."""
    counts_room = meaning_of(complaint) is Meaning.TOO_LONG and re.search(rf"\b{room}\b", complaint)
    if not (counts_room or TOO_MUCH_ROOM.search(complaint)):
        return None
    context, prompt = _CONTEXT.search(complaint), _PROMPT.search(complaint)
    fits = int(context[1]) - int(prompt[1]) if context and prompt else room // 2
    return fits if _LEAST_ROOM <= fits < room else None
