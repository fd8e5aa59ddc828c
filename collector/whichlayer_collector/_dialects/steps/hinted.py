"""A span's reading, completed by the user's hints."""

from dataclasses import replace

from whichlayer import Document
from whichlayer import _attributes as names
from whichlayer_collector._dialects.reading import (
    Reading,
    as_text,
    identifier_of,
    is_cut_off,
    parsed,
    query_in,
    read_documents,
)
from whichlayer_collector._dialects.steps.endings import with_ending
from whichlayer_collector._dialects.steps.evidence import (
    marked_if_prose,
    with_evidence,
    with_own_result,
)
from whichlayer_collector._dialects.steps.hints import Hints
from whichlayer_collector._dialects.steps.prices import list_cost, own_cost
from whichlayer_collector._span import Span
from whichlayer_collector._trace import Step, StepKind

_MAY_LOOK_UP = (StepKind.RETRIEVAL, StepKind.TOOL, StepKind.STEP)


def with_hints(span: Span, reading: Reading | None, hints: Hints) -> Reading | None:
    """A span that the hints name is a lookup, even if no dialect knows it."""
    named = hints.retrievers or hints.sources
    if named and (lookup := _as_lookup(span, reading or _unknown(span), hints)):
        reading = lookup
    if reading and hints.id_key and reading.step.documents:
        documents = tuple(_with_id(d, hints.id_key) for d in reading.step.documents)
        return replace(reading, step=replace(reading.step, documents=documents))
    return reading


def completed_call(step: Step, hints: Hints) -> Step:
    """A call that is known only from messages, as it would be if it had a span."""
    span = Span(trace_id="", span_id=step.span_id, name=step.name)
    reading = with_hints(span, Reading(step=with_own_result(step)), hints)
    return with_evidence(marked_if_prose(reading.step if reading else step))


def with_cost(span: Span, reading: Reading, hints: Hints) -> Reading:
    """The cost given to `wl.usage`; else by the user's table, as the span says, or at list."""
    step = reading.step
    if step.cost is not None and names.COST in span.attributes:
        return reading
    cost = own_cost(step, hints.prices)
    if cost is None and step.cost is None:
        cost = list_cost(step, span.start_ns)
    return reading if cost is None else replace(reading, step=replace(step, cost=cost))


def _unknown(span: Span) -> Reading:
    return Reading(step=with_ending(Step(kind=StepKind.STEP, name=span.name), span))


def _as_lookup(span: Span, reading: Reading, hints: Hints) -> Reading | None:
    """None for a span that the hints do not name, or that cannot be a lookup."""
    step = reading.step
    known_as = [name for name in (step.name, span.name, step.source) if name]
    source = next((hints.sources[name] for name in known_as if name in hints.sources), None)
    searches = step.name in hints.retrievers or span.name in hints.retrievers
    if reading.is_agent or step.kind not in _MAY_LOOK_UP or not (source or searches):
        return None
    if step.kind is StepKind.STEP:
        step = replace(step, kind=StepKind.TOOL, output=reading.returned or step.output)
        step = with_own_result(step)
    step = replace(step, source=source or step.source)
    if searches and step.kind is StepKind.TOOL:
        hits = _hits(step, hints.id_key) if step.documents is None else step.documents
        query = step.query or query_in(step.arguments)
        step = replace(step, kind=StepKind.RETRIEVAL, query=query, documents=hits)
    return replace(reading, step=step, is_chain=False, question=None, history=())


def _hits(tool: Step, id_key: str | None) -> tuple[Document, ...] | None:
    if tool.output is None or is_cut_off(tool.output):
        return None
    result = parsed(tool.output)
    if id_key and isinstance(result, list):
        result = [
            {**row, "id": row.get("id") or row[id_key]}
            if isinstance(row, dict) and id_key in row
            else row
            for row in result
        ]
    # Read as a tool's rows, a hit keeps every field, and the answer may rest on any of them.
    whole = with_evidence(replace(tool, output=as_text(result))).documents or ()
    rows = tuple(row for row in whole if row.id is not None)
    listed = read_documents(result)
    return listed if listed is not None and len(listed) != len(rows) else rows or whole


def _with_id(document: Document, id_key: str) -> Document:
    if document.id is not None:
        return document
    return replace(document, id=identifier_of(document.metadata.get(id_key)))
