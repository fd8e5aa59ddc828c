"""The stream formats that say which text is the answer, or when it is whole.

To add one, write a function from an event to a `Piece`, and put it in `_FORMATS`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from pydantic import JsonValue

from whichlayer_evaluators._agents.endpoints.answers import text_of_blocks
from whichlayer_evaluators._agents.endpoints.streams.events import StreamEvent


class StreamProgress(Enum):
    STARTS = auto()
    """A new paragraph of the answer starts, and an end must follow."""
    GOES_ON = auto()
    """An end must follow."""
    RESTARTS = auto()
    """The text since the last start is withdrawn."""
    ENDS = auto()


@dataclass(frozen=True, slots=True)
class Piece:
    progress: StreamProgress | None = None
    text: str | None = None
    """None if the format leaves open where the answer is."""


def piece_of(event: StreamEvent) -> Piece | None:
    return next(filter(None, (read(event) for read in _FORMATS)), None)


def _openai_chat(event: StreamEvent) -> Piece | None:
    if not isinstance(choices := event.get("choices"), list):
        return None
    choice = next((c for c in choices if isinstance(c, dict) and not c.get("index")), {})
    delta = _fields(choice.get("delta"))
    text = _text(delta.get("content") or delta.get("refusal") or choice.get("text"))
    if choice.get("finish_reason"):
        return Piece(StreamProgress.ENDS, text or None)
    # A back end that only borrows the shape of a delta has no finish_reason, and promises no end.
    promises_end = "finish_reason" in choice and (text or delta.get("role"))
    is_a_delta = "delta" in choice or "text" in choice
    return Piece(StreamProgress.GOES_ON if promises_end else None, text if is_a_delta else None)


def _openai_responses(event: StreamEvent) -> Piece | None:
    match event.get("type"):
        case "response.created" | "response.output_item.added":
            return Piece(StreamProgress.STARTS, "")
        case "response.output_text.delta" | "response.refusal.delta":
            return Piece(text=_text(event.get("delta")))
        case "response.completed" | "response.incomplete":
            return Piece(StreamProgress.ENDS)
    return None


def _anthropic(event: StreamEvent) -> Piece | None:
    match event.get("type"):
        case "message_start" if isinstance(event.get("message"), dict):
            return Piece(StreamProgress.STARTS, "")
        # Text blocks may divide a sentence at a citation. Any other block comes between sentences.
        case "content_block_start" if _fields(event.get("content_block")).get("type") != "text":
            return Piece(StreamProgress.STARTS)
        case "content_block_delta":
            return Piece(text=_text(_fields(event.get("delta")).get("text")))
        case "message_stop":
            return Piece(StreamProgress.ENDS)
    return None


def _vercel_ai(event: StreamEvent) -> Piece | None:
    match event.get("type") or event.name:
        case "start-step":
            return Piece(StreamProgress.STARTS, "")
        case "text-start":
            return Piece(StreamProgress.GOES_ON, "")
        case "text-delta":
            text = event.get("delta") or event.get("textDelta") or event.get("text")
            return Piece(text=text) if isinstance(text, str) else None
        case "reset-step":
            return Piece(StreamProgress.RESTARTS)
    return None


def _ollama(event: StreamEvent) -> Piece | None:
    if event.kinds or not isinstance(done := event.get("done"), bool):
        return None
    return Piece(StreamProgress.ENDS if done else StreamProgress.GOES_ON)


def _langserve(event: StreamEvent) -> Piece | None:
    """It closes with `end`, as any stream may. LangGraph's server adds `attempt`, and does not."""
    opens = event.name == "metadata" and event.get("run_id") and event.get("attempt") is None
    return Piece(StreamProgress.GOES_ON) if opens else None


def _fields(value: JsonValue) -> dict[str, JsonValue]:
    return value if isinstance(value, dict) else {}


def _text(value: JsonValue) -> str:
    return text_of_blocks(value) or ""


_FORMATS: tuple[Callable[[StreamEvent], Piece | None], ...] = (
    _openai_chat,
    _openai_responses,
    _anthropic,
    _vercel_ai,
    _ollama,
    _langserve,
)
