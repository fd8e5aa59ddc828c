"""A span's reading, completed by the user's hints."""

from dataclasses import replace

from whichlayer import Document
from whichlayer import _attributes as names
from whichlayer_collector._dialects._calls import query_in
from whichlayer_collector._dialects._documents import read_documents
from whichlayer_collector._dialects._hints import Hints
from whichlayer_collector._dialects._prices import list_cost, own_cost
from whichlayer_collector._dialects._reading import Reading
from whichlayer_collector._dialects._values import is_cut_off, parsed
from whichlayer_collector._span import Span
from whichlayer_collector._trace import Step, StepKind

_MAY_LOOK_UP = (StepKind.RETRIEVAL, StepKind.TOOL, StepKind.STEP)


def with_hints(span: Span, reading: Reading | None, hints: Hints) -> Reading | None:
    """A span that the hints name is a lookup, even if no dialect knows it."""
    step = reading.step if reading else Step(kind=StepKind.STEP, name=span.name)
    if step.kind in _MAY_LOOK_UP and not (reading and reading.is_agent):
        step = _as_lookup(step, span.name, hints)
    if hints.id_key and step.documents:
        step = replace(step, documents=tuple(_with_id(d, hints.id_key) for d in step.documents))
    if reading is None:
        return None if step.kind is StepKind.STEP else Reading(step=step)
    return reading if step is reading.step else replace(reading, step=step)


def with_cost(span: Span, reading: Reading, hints: Hints) -> Reading:
    """The cost given to `wl.usage`; else by the user's table, as the span says, or at list."""
    step = reading.step
    if step.cost is not None and names.COST in span.attributes:
        return reading
    cost = own_cost(step, hints.prices)
    if cost is None and step.cost is None:
        cost = list_cost(step, span.start_ns)
    return reading if cost is None else replace(reading, step=replace(step, cost=cost))


def _as_lookup(step: Step, span_name: str, hints: Hints) -> Step:
    if step.kind is not StepKind.RETRIEVAL and {step.name, span_name} & hints.retrievers:
        step = replace(
            step,
            kind=StepKind.RETRIEVAL,
            query=step.query or query_in(step.arguments),
            documents=_hits(step.output, hints.id_key)
            if step.documents is None
            else step.documents,
        )
    known_as = (name for name in (step.name, span_name, step.source) if name in hints.sources)
    if (name := next(known_as, None)) is not None:
        kind = StepKind.TOOL if step.kind is StepKind.STEP else step.kind
        step = replace(step, kind=kind, source=hints.sources[name])
    return step


def _hits(output: str | None, id_key: str | None) -> tuple[Document, ...] | None:
    if output is None or is_cut_off(output):
        return None
    result = parsed(output)
    if not result or output.strip() in ("", "null"):
        return ()
    if isinstance(result, dict) and "id" in result:
        result = [result]
    if id_key and isinstance(result, list):
        result = [
            {"id": row[id_key], **row} if isinstance(row, dict) and id_key in row else row
            for row in result
        ]
    documents = read_documents(result)
    return (Document(None, output),) if documents is None else documents


def _with_id(document: Document, id_key: str) -> Document:
    value = document.metadata.get(id_key)
    if document.id is not None or type(value) not in (str, int):
        return document
    return replace(document, id=str(value))
