"""Putting a stream's events together: whether it is whole, its answer, and what paths lead to."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise

from pydantic import JsonValue

from whichlayer_evaluators._agents.endpoints.answers import (
    WEAKEST,
    AnswerPlace,
    only_answer,
    text_of_blocks,
    usual_places,
)
from whichlayer_evaluators._agents.endpoints.errors import StreamFailed, Unreadable
from whichlayer_evaluators._agents.endpoints.streams.events import StreamEvent, events_in
from whichlayer_evaluators._agents.endpoints.streams.formats import StreamProgress, piece_of
from whichlayer_evaluators._model import counted, listed
from whichlayer_evaluators._scoring.judges.client import complaint_in
from whichlayer_evaluators._settings import NoMatch, at_path, described

# Back ends name their events freely, so a kind is understood by the words in its name.
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_OF_TEXT = frozenset(
    {"agent", "ai", "answer", "assistant", "chat", "chunk", "content", "data", "delta", "llm"}
    | {"message", "output", "partial", "reply", "response", "run", "stream", "text", "token"}
)
_OF_A_WITHDRAWAL = frozenset({"clear", "replace", "reset", "retract"})
_OF_AN_END = frozenset(
    {"close", "complete", "completed", "done", "end", "final", "finish", "finished", "result"}
)
_OF_A_FAILURE = frozenset({"abort", "error", "exception", "failed"})
_OF_A_STEP = frozenset({"call", "function", "mcp", "node", "retry", "search", "step", "tool"})
# Shorter pieces repeat by chance, as in "1" and "10".
_SHORTEST_REPEAT = 4


class Stream:
    def __init__(self, events: Sequence[StreamEvent]) -> None:
        self._events = events
        self._pieces = [piece_of(event) for event in events]
        # Moderation or a retry may withdraw all that was said before.
        self._stands_from = max((at for at, e in enumerate(events) if _withdraws(e)), default=0)

    def require_whole(self, *, needs_end: bool) -> None:
        """StreamFailed after an error, or without the last event that its format promises."""
        if not self._events:
            raise StreamFailed("the stream ended before its first event")
        is_open = False
        for event, piece in zip(self._events, self._pieces, strict=True):
            if (error := _error_in(event)) is not None:
                raise StreamFailed(f"the stream reported an error: {error}")
            if piece and piece.progress:
                is_open = piece.progress is not StreamProgress.ENDS
            elif _is_last(event):
                is_open = False
        if is_open and needs_end:
            raise StreamFailed(
                f"the stream was cut off after {counted(len(self._events), 'event')}. If this"
                " endpoint never sends its format's last event, set require_last_event = false"
            )

    def usual_answer(self) -> str:
        known = self._text_by_format()
        if known:
            return known
        standing = self._events[self._stands_from :]
        found = _answer_among([(e, p) for e in standing if _is_text(e) for p in _places(e)])
        if not found:
            # Some streams report progress, and give the whole answer at the end.
            last = (e for e in standing if _is_last(e) and isinstance(e.data, dict))
            whole = [(e, place) for e in last for place in _places(e) if place.rank < WEAKEST]
            found = _answer_among(whole) or found
        if found is None and known is None:
            raise Unreadable(
                f"the stream has no text in a usual place. It has {self._contents()}."
                " Give the path within an event as answer"
            )
        return found or ""

    def answer_at(self, path: str) -> JsonValue:
        """The texts that the path leads to, joined. If none is text, the last value."""
        matches = self._matches(path, self._stands_from)
        texts = [(e, text) for e, value in matches if (text := _delta(value)) is not None]
        if not texts:
            return matches[-1][1]
        # A status or a thought may be under the same key as the answer.
        chosen = [(event, text) for event, text in texts if _is_text(event)] or texts
        return _answer_among([(event, AnswerPlace(path, 0, text)) for event, text in chosen]) or ""

    def list_at(self, path: str) -> list[JsonValue]:
        """The items from all events. Some streams repeat the list so far in each."""
        items: list[JsonValue] = []
        seen: set[str] = set()
        for _, value in self._matches(path):
            sent = [(json.dumps(v), v) for v in (value if isinstance(value, list) else [value])]
            items += (item for key, item in sent if key not in seen)
            seen.update(key for key, _ in sent)
        return items

    def last_at(self, path: str) -> JsonValue:
        return self._matches(path)[-1][1]

    def _matches(self, path: str, first: int = 0) -> list[tuple[StreamEvent, JsonValue]]:
        """A path is tried within each event, and may also start with the event's kind."""
        found: list[tuple[StreamEvent, JsonValue]] = []
        for event in self._events[first:]:
            for root in (event.data, *({kind: event.data} for kind in event.kinds)):
                with suppress(NoMatch):
                    if (value := at_path(root, path)) is not None:
                        found.append((event, value))
                    break
        if not found:
            raise NoMatch(f"it is a stream, with {self._contents()}")
        return found

    def _text_by_format(self) -> str | None:
        paragraphs: list[list[str]] = [[]]
        has_ended = is_known = False
        for piece in filter(None, self._pieces[self._stands_from :]):
            starts_again = has_ended and piece.progress is StreamProgress.GOES_ON
            if starts_again or piece.progress is StreamProgress.STARTS:
                paragraphs.append([])
            elif piece.progress is StreamProgress.RESTARTS:
                paragraphs[-1].clear()
            has_ended = piece.progress is StreamProgress.ENDS if piece.progress else has_ended
            if piece.text is not None:
                paragraphs[-1].append(piece.text)
                is_known = True
        return "\n\n".join(filter(None, map("".join, paragraphs))) if is_known else None

    def _contents(self) -> str:
        """The most frequent shapes of event."""
        shapes = Counter(
            described(event.data) + (f" as {listed(event.kinds[-1:])}" if event.kinds else "")
            for event in self._events
            if event.data not in (None, "")
        )
        told = [shape for shape, _ in shapes.most_common(4)]
        return "; ".join(told) or "no data"


def error_reported(text: str) -> str | None:
    """The error in a stream that broke off. A server that raises may send one before it dies."""
    with suppress(Unreadable, StreamFailed):
        return next(filter(None, map(_error_in, events_in(text, "") or ())), None)
    return None


def _places(event: StreamEvent) -> Iterator[AnswerPlace]:
    if isinstance(event.data, str):
        yield AnswerPlace("$", WEAKEST, event.data)
    yield from usual_places(event.data)


def _delta(value: JsonValue) -> str | None:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "".join(map(str, value))
    return text_of_blocks(value)


def _answer_among(found: Sequence[tuple[StreamEvent, AnswerPlace]]) -> str | None:
    """Events of one kind with text in one place make up one text."""
    pieces: defaultdict[tuple[str, int], list[str]] = defaultdict(list)
    for event, place in found:
        path = ".".join([*event.kinds[-1:], place.path]).removesuffix(".$")
        pieces[path, place.rank].append(place.text)
    return only_answer(AnswerPlace(*where, _put_together(each)) for where, each in pieces.items())


def _put_together(pieces: Sequence[str]) -> str:
    """Most streams send what is new. Some send all the text so far, each time or at the end."""
    *earlier, last = [piece for piece in pieces if piece] or [""]
    before = "".join(earlier)
    if len(before) >= _SHORTEST_REPEAT and before.strip() == last.strip():
        return last
    grows = all(later.startswith(piece) for piece, later in pairwise([*earlier, last]))
    return last if grows and earlier and len(earlier[-1]) >= _SHORTEST_REPEAT else before + last


def _error_in(event: StreamEvent) -> str | None:
    """A step's error is left out, since the agent may go on after it."""
    words = _words(event.kinds)
    is_a_failure = bool(words & _OF_A_FAILURE) or any(
        map(_says_failed, (event.data, event.get("data")))
    )
    is_a_failure &= not words & _OF_A_STEP
    if not (is_a_failure or _is_text(event) or _is_last(event)):
        return None
    response = event.get("response")
    error = event.get("error") or (response.get("error") if isinstance(response, dict) else None)
    if not (error or is_a_failure):
        return None
    said = (error is not True and error) or event.get("errorText") or event.data
    return complaint_in(json.dumps(said, ensure_ascii=False)) if said else "no message"


def _says_failed(fields: JsonValue) -> bool:
    """By its status, and not of a step that it names."""
    if not isinstance(fields, dict) or not ("status" in fields or "success" in fields):
        return False
    has_failed = (
        str(fields.get("status")).lower() in _OF_A_FAILURE or fields.get("success") is False
    )
    return has_failed and not _words(tuple(fields)) & (_OF_A_STEP | {"name"})


def _withdraws(event: StreamEvent) -> bool:
    says_so = _words(event.kinds) & _OF_A_WITHDRAWAL or event.get("replace") is True
    return bool(says_so) and _is_text(event)


def _is_text(event: StreamEvent) -> bool:
    return _words(event.kinds) - _OF_A_WITHDRAWAL <= _OF_TEXT


def _is_last(event: StreamEvent) -> bool:
    words = _words(event.kinds)
    # The end of a block of text is not that of the stream.
    is_of_whole = words <= (_OF_TEXT | _OF_AN_END) - {"text", "content"}
    return is_of_whole and bool(words & _OF_AN_END)


@lru_cache(1024)
def _words(kinds: tuple[str, ...]) -> frozenset[str]:
    return frozenset(word.lower() for kind in kinds for word in _WORD.findall(kind))
