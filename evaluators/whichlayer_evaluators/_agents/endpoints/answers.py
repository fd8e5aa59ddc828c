"""Where chat back ends usually put an answer, and how its parts are joined."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pydantic import JsonValue

from whichlayer_evaluators._agents.endpoints.errors import Unreadable
from whichlayer_evaluators._model import listed

# The lower its rank, the surer that a key holds the answer. A `message` is often a status.
WEAKEST = 2
_RANKS = {
    **dict.fromkeys(["answer", "delta"], 0),
    **dict.fromkeys(["text", "content", "parts", "chunk", "output", "output_text"], 1),
    **dict.fromkeys(["response", "reply", "completion", "generated_text", "token"], 1),
    **dict.fromkeys(["message", "result", "data"], WEAKEST),
}
_ALTERNATIVES = ("choices", "candidates")
_DEEPEST = 4
_OTHER_SPEAKERS = ("user", "human", "system", "tool")
_KEYS_OF_A_PART = frozenset({"text", "thought", "thoughtSignature"})
_OPEN_END = re.compile(r"[\s(\[“‘«$€£]")
_RUNNING_ON = re.compile(r"\s|[.,;:!?](?!\w)|[)\]%”’»。、，！？]")


class AnswerPlace(NamedTuple):
    """Text in a usual place."""

    path: str
    rank: int
    text: str


def usual_places(value: JsonValue, path: str = "", depth: int = 0) -> Iterator[AnswerPlace]:
    if not isinstance(value, dict) or depth > _DEEPEST:
        return
    if value.get("role") in _OTHER_SPEAKERS or value.get("type") in _OTHER_SPEAKERS:
        return
    for key, part in value.items():
        here = f"{path}.{key}".lstrip(".")
        if key in _ALTERNATIVES and isinstance(part, list) and part:
            yield from usual_places(part[0], f"{here}[0]", depth + 1)
        elif key in _RANKS:
            if (text := text_of_blocks(part)) is not None:
                yield AnswerPlace(here, _RANKS[key], text)
            yield from usual_places(part, here, depth + 1)


def text_of_blocks(value: JsonValue) -> str | None:
    """Text itself, or that of a message's content blocks, without thinking and tool calls."""
    if not isinstance(value, list):
        return value if isinstance(value, str) else None
    texts = []
    for block in value:
        if not isinstance(block, dict) or block.get("thought"):
            continue
        if block.get("type") == "message":
            texts.append(text_of_blocks(block.get("content")))
        # One with an id or a score, and no type, is a search result.
        elif block.get("type") in ("text", "output_text") or block.keys() <= _KEYS_OF_A_PART:
            texts.append(text if isinstance(text := block.get("text"), str) else None)
    found = [text for text in texts if text is not None]
    return joined(found) if found else None


def joined(parts: Iterable[str]) -> str:
    """Each on a line of its own, unless it goes on with a sentence, as around a citation."""
    pieces: list[str] = []
    for part in filter(None, parts):
        goes_on = not pieces or _OPEN_END.match(pieces[-1][-1]) or _RUNNING_ON.match(part)
        pieces.append(part if goes_on else f"\n{part}")
    return "".join(pieces)


def only_answer(places: Iterable[AnswerPlace]) -> str | None:
    """The text of the surest places. Where those differ, a guess could grade the wrong one."""
    if not (places := list(places)):
        return None
    surest = min(place.rank for place in places)
    texts = {each.path: each.text for each in places if each.rank == surest and each.text.strip()}
    if len({text.strip() for text in texts.values()}) > 1:
        raise Unreadable(f"the answer may be at {listed(texts)}. Give the right path as answer")
    return next(iter(texts.values()), "")
