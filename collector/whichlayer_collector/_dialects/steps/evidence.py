"""The documents of a step, completed in the same way whatever its dialect."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import orjson

from whichlayer import Document
from whichlayer._content import DOCUMENT_KEYS, TEXT_KEYS
from whichlayer_collector._dialects.reading import parsed, unwrapped
from whichlayer_collector._dialects.steps.returned_errors import with_returned_error
from whichlayer_collector._trace import Step, StepKind


def with_own_result(step: Step) -> Step:
    """A tool's result without the blocks that carried it."""
    if step.kind is not StepKind.TOOL or not step.output:
        return step
    result = unwrapped(step.output)
    return step if result is step.output else replace(step, output=result)


def marked_if_prose(step: Step) -> Step:
    """Frameworks have a tool turn its hits into prose for the model, which loses their ids."""
    result = parsed(step.output)
    is_prose = step.kind is StepKind.TOOL and isinstance(result, str) and result.strip()
    return replace(step, _prose=True) if is_prose and result != "null" else step


def with_evidence(step: Step) -> Step:
    """Give a search or tool call its source, and its documents theirs."""
    if step.kind not in (StepKind.RETRIEVAL, StepKind.TOOL):
        return step
    source = step.source or step.name
    documents = step.documents
    if documents is None and step.kind is StepKind.TOOL and step.output is not None:
        documents = _tool_documents(step.output)
    if documents is not None:
        documents = tuple(d if d.source else replace(d, source=source) for d in documents)
    return with_returned_error(replace(step, source=source, documents=documents))


def without_answers(steps: Sequence[Step], agents: Iterable[Step]) -> list[Step]:
    """A nested agent's answer is no evidence, even as the result of the tool that asked it."""
    by_id = {step.span_id: step for step in steps}
    for agent in agents:
        answer = (agent.output or "").strip()
        above = by_id.get(agent.parent_id or "") if answer else None
        while above is not None:
            if above.documents:
                kept = tuple(d for d in above.documents if not _repeats(d, answer))
                by_id[above.span_id] = replace(above, documents=kept)
            above = by_id.get(above.parent_id or "")
    return list(by_id.values())


def _repeats(document: Document, answer: str) -> bool:
    # One with an id is a real record, from which the agent may have quoted its answer.
    if document.id is not None or document.text is None:
        return False
    return answer in document.text or orjson.dumps(answer).decode()[1:-1] in document.text


def with_reranks_matched(steps: Sequence[Step]) -> tuple[Step, ...]:
    """A rerank may return bare texts or ids: each gets back what its search knew of it."""
    if not any(step.kind is StepKind.RERANK for step in steps):
        return tuple(steps)
    found = _Found(
        document
        for step in steps
        if step.kind is not StepKind.RERANK
        for document in step.documents or ()
    )
    return tuple(
        replace(step, documents=tuple(map(found.completed, step.documents)))
        if step.kind is StepKind.RERANK and step.documents
        else step
        for step in steps
    )


class _Found:
    def __init__(self, documents: Iterable[Document]) -> None:
        self._by_both: dict[tuple[str | None, str | None], Document] = {}
        self._by_id: dict[str | None, Document] = {}
        self._by_text: dict[str | None, Document] = {}
        for document in documents:
            self._by_both.setdefault((document.id, document.text), document)
            if document.id is not None:
                self._by_id.setdefault(document.id, document)
            if document.text:
                self._by_text.setdefault(document.text, document)

    def completed(self, kept: Document) -> Document:
        text = kept.text
        if kept.id is not None:
            original = self._by_both.get((kept.id, text)) or self._by_id.get(kept.id)
        elif (original := self._by_text.get(text)) is None:
            original, text = self._by_id.get(text), None
        if original is None:
            return kept
        return Document(
            original.id,
            original.text if text is None else text,
            score=kept.score,
            source=kept.source or original.source,
            parent_id=kept.parent_id or original.parent_id,
            metadata={**original.metadata, **kept.metadata},
        )


def _tool_documents(output: str) -> tuple[Document, ...]:
    """Each row with an id is a document, and whatever else the result holds is one more."""
    try:
        result = orjson.loads(output)
        if result is None or result in ([], {}):
            return ()
        rows, rest = _split(result)
        if not rows:
            return (Document(None, output),)
        documents = tuple(map(_row_document, rows))
        return (*documents, Document(None, orjson.dumps(rest).decode())) if rest else documents
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return (Document(None, output),) if output.strip() else ()


def _split(result: Any) -> tuple[list[dict[str, Any]], Any]:
    """The rows, which may be in an envelope such as {"total": 2, "items": [...]}, and the rest."""
    if _is_row(result):
        return [result], None
    if isinstance(result, list):
        return list(filter(_is_row, result)), [item for item in result if not _is_row(item)]
    if not isinstance(result, dict):
        return [], result
    rows: list[dict[str, Any]] = []
    rest = {}
    for key, value in result.items():
        inner, left = _split(value) if isinstance(value, list) or _is_row(value) else ([], value)
        rows += inner
        if left or not inner:
            rest[key] = left
    return rows, rest


def _is_row(value: object) -> bool:
    return isinstance(value, dict) and type(value.get("id")) in (str, int)


def _row_document(row: dict[str, Any]) -> Document:
    text = next((row[key] for key in TEXT_KEYS if isinstance(row.get(key), str)), None)
    others = {key: value for key, value in row.items() if key not in DOCUMENT_KEYS}
    if text is None or others:
        # Every field of a record is a fact that the answer may rest on.
        text = orjson.dumps(row).decode()
    metadata, parent_id = row.get("metadata"), row.get("parent_id")
    return Document(
        str(row["id"]),
        text,
        parent_id=str(parent_id) if isinstance(parent_id, str | int) else None,
        metadata={**others, **(metadata if isinstance(metadata, dict) else {})},
    )
