"""What a case would call each document that the agent found, and which its replies rest on."""

from collections.abc import Iterator, Sequence

from whichlayer import Document
from whichlayer_collector import StepKind, Trace
from whichlayer_evaluators._model import RelevantDoc, Verdict

Evidence = RelevantDoc | str
"""A document by its ids, or a passage."""


def named_documents(trace: Trace, id_key: str | None) -> Iterator[tuple[Evidence, Document]]:
    """In order of retrieval, with repeats. The result of a write is no document."""

    def name_of(document: Document) -> str:
        keyed = document.metadata.get(id_key) if id_key else None
        return str(document.parent_id or keyed or document.id or "").strip()

    reads = (step for step in trace.lookups if step.read_only is not False)
    documents = [document for step in reads for document in step.documents or ()]
    sources: dict[str, set[str | None]] = {}
    for document in documents:
        sources.setdefault(name_of(document), set()).add(document.source)
    for document in documents:
        if name := name_of(document):
            # Ticket 7 must not count as found because policy 7 came back.
            shared = document.source and len(sources[name]) > 1
            yield RelevantDoc(ids=(f"{document.source}:{name}" if shared else name,)), document
        elif passage := (document.text or "").replace("\r\n", "\n").strip():
            yield passage, document


def supporting(
    trace: Trace, supported: Sequence[Verdict], id_key: str | None, *, is_task: bool
) -> tuple[Evidence, ...]:
    """A task may be done with other lookups than these, so a tool's rows are not asked of it."""
    searched = {id(d) for step in trace.steps_of(StepKind.RETRIEVAL) for d in step.documents or ()}
    ids = {verdict.document_id for verdict in supported}
    passages = [v.passage for v in supported if v.passage and v.document_id is None]
    found = (
        evidence
        for evidence, document in named_documents(trace, id_key)
        if id(document) in searched or not (is_task or isinstance(evidence, str))
        if (
            document.id in ids if document.id else any(p in (document.text or "") for p in passages)
        )
    )
    return tuple(dict.fromkeys(found))
