"""Keeping secrets out of recordings.

A masked result would mislead the agent that it was served to, so such a call keeps no result.
"""

import json
from base64 import b64decode
from collections.abc import Iterable
from typing import Any

from whichlayer._content import Masker
from whichlayer_evaluators._agents.recordings.freezing import MAPPINGS
from whichlayer_evaluators._agents.recordings.keys import digest


def masked_recording(recording: str, masker: Masker) -> str:
    """The recording, or only its key if the masker would change any of its outcome."""
    try:
        content = json.loads(recording.partition(" ")[2])
        outcome = _plain([content.get(part) for part in ("value", "items", "error")])
    except (ValueError, TypeError, AttributeError, RecursionError):
        return ""
    # As text, since NaN equals nothing.
    if json.dumps(masker.value(outcome)) == json.dumps(outcome):
        return recording
    text = json.dumps({"key": content["key"], "why": "its result holds a secret or redacted text"})
    return f"{digest(text)} {text}"


def _plain(frozen: Any) -> Any:
    """The data of a frozen value under its own names, without its classes."""
    if isinstance(frozen, list):
        return [_plain(item) for item in frozen]
    if not isinstance(frozen, dict):
        return frozen
    [(tag, content)] = frozen.items()
    if tag == "bytes":
        return b64decode(content).decode(errors="replace")
    parts = _plain(content)
    if tag in MAPPINGS:
        return _named(parts)
    if tag in ("row", "namedtuple"):
        return _named(zip(*parts[-2:], strict=True))
    if tag == "record":
        return [parts[2], parts[4:]]
    return parts[1:] if tag in ("error", "enum", "numpy") else parts


def _named(pairs: Iterable[Any]) -> list[dict[str, Any]]:
    """One object for each pair, since different keys may print alike."""
    return [{str(name): value} for name, value in pairs]
