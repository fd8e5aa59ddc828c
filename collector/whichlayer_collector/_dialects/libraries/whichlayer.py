"""The dialect of our own SDK."""

from collections.abc import Mapping
from typing import Any

import orjson

from whichlayer import Document
from whichlayer import _attributes as names
from whichlayer_collector._dialects.reading import Reading, mapping, money, number, string
from whichlayer_collector._span import Span
from whichlayer_collector._trace import Citation, Step, StepKind, Turn

_KINDS = {kind.value: kind for kind in StepKind}
_SWITCH = "call wl.init() without capture_content=False"


def read_whichlayer(span: Span) -> Reading | None:
    values = _Values(span.attributes)
    kind = values.text(names.KIND)
    if kind is None:
        return None
    name = values.text(names.NAME) or span.name
    *history, question = values.turns(names.INPUT_MESSAGES) or (None,)
    answers = values.turns(names.OUTPUT_MESSAGES)
    output = values.text(names.TOOL_RESULT if kind == "tool" else names.OUTPUT)
    read_only = span.attributes.get(names.READ_ONLY)
    step = Step(
        kind=_KINDS.get(kind, StepKind.STEP),
        name=name,
        source=values.text(names.SOURCE),
        chosen=values.words(names.CHOSEN),
        rewrites=values.words(names.REWRITES),
        query=values.text(names.QUERY),
        arguments=values.json(names.TOOL_ARGUMENTS if kind == "tool" else names.ARGUMENTS, dict),
        output=answers[-1].content if answers else output,
        documents=values.documents(names.RETRIEVED if kind == "retrieval" else names.DOCUMENTS),
        read_only=read_only if isinstance(read_only, bool) else None,
        model=values.text(names.MODEL),
        input_tokens=values.count(names.INPUT_TOKENS),
        output_tokens=values.count(names.OUTPUT_TOKENS),
        cost=money(span.attributes.get(names.COST)),
        truncated=span.attributes.get(names.TRUNCATED) is True,
        _between_agents=kind == "step" and names.DISPATCHED in span.attributes,
        _intercepted=True,
        _replayed=values.text(names.REPLAYED),
    )
    citations = tuple(
        Citation(str(row["id"]), string(row.get("claim")))
        for row in values.rows(names.CITATIONS) or ()
        if row.get("id") is not None
    )
    given = values.documents(names.EVIDENCE) or ()
    tags = {key: str(value) for key, value in (values.json(names.TAGS, dict) or {}).items()}
    lost = values.text(names.UNREADABLE)
    if values.broken:
        lost = f"{values.broken} of {name} is cut off or malformed"
    return Reading(
        step=step,
        is_agent=kind == "agent",
        question=question.content if question else None,
        history=tuple(turn for turn in history if turn),
        fields=(mapping(output) or None) if kind == "agent" else None,
        escalated=span.attributes.get(names.ESCALATED) is True or None,
        escalation_reason=values.text(names.ESCALATION_REASON),
        citations=citations,
        given=given,
        tags=tags,
        has_lookups=span.attributes.get(names.HAS_LOOKUPS) is True,
        stands_for=values.text(names.STANDS_FOR),
        lost=lost,
        content_switch=_SWITCH if span.attributes.get(names.CONTENT_HIDDEN) is True else None,
    )


class _Values:
    """A span's attributes by type, with the name of one whose JSON could not be read."""

    def __init__(self, attributes: Mapping[str, Any]) -> None:
        self._attributes = attributes
        self.broken: str | None = None

    def text(self, key: str) -> str | None:
        return string(self._attributes.get(key))

    def count(self, key: str) -> int | None:
        value = self._attributes.get(key)
        return value if type(value) is int and value >= 0 else None

    def json(self, key: str, expected: type) -> Any:
        value = self._attributes.get(key)
        if value is None:
            return None
        try:
            value = orjson.loads(value) if isinstance(value, str) else value
        except orjson.JSONDecodeError:
            value = None
        value = list(value) if isinstance(value, tuple) else value
        if isinstance(value, expected):
            return value
        self.broken = key
        return None

    def words(self, key: str) -> tuple[str, ...] | None:
        words = self.json(key, list)
        return None if words is None else tuple(map(str, words))

    def rows(self, key: str) -> list[dict[str, Any]] | None:
        rows: list[Any] | None = self.json(key, list)
        if rows is not None and not all(isinstance(row, dict) for row in rows):
            self.broken = key
            return None
        return rows

    def documents(self, key: str) -> tuple[Document, ...] | None:
        rows = self.rows(key)
        return None if rows is None else tuple(map(_document, rows))

    def turns(self, key: str) -> tuple[Turn, ...]:
        return tuple(Turn(str(row.get("role")), _said(row)) for row in self.rows(key) or ())


def _said(message: Mapping[str, Any]) -> str:
    parts = message.get("parts")
    if not isinstance(parts, list):
        return ""
    return "".join(string(part.get("content")) or "" for part in parts if isinstance(part, dict))


def _document(row: Mapping[str, Any]) -> Document:
    identifier, metadata = row.get("id"), row.get("metadata")
    return Document(
        None if identifier is None else str(identifier),
        string(row.get("content")),
        score=number(row.get("score")),
        source=string(row.get("source")),
        parent_id=string(row.get("parent_id")),
        metadata=metadata if isinstance(metadata, dict) else {},
    )
