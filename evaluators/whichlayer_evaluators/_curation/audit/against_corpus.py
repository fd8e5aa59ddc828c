"""The labels of a case that the corpus does not bear out."""

from collections.abc import Iterator, Sequence

from whichlayer import Document
from whichlayer_evaluators._curation.audit.finding import AuditFinding, Severity
from whichlayer_evaluators._curation.audit.index import Index, keys_of, title_of, whole_text
from whichlayer_evaluators._model import Case, listed, references_of, shortened
from whichlayer_evaluators._scoring.text import mentions, sentences

_SHORT_REFERENCE = 4
"""A reference of no more content words than this is a fact, which a document should state."""
_FEWEST_WORDS = 2
_SEEMS_ANSWERED = 0.9
"""The share of a question's weight that one sentence, with its document's title, must hold."""
_IN_THE_SENTENCE = 0.5
"""The share that the sentence must hold itself, or a title would vouch for any sentence."""


def corpus_findings(case: Case, index: Index) -> Iterator[AuditFinding]:
    if case.should_escalate:
        yield from _seems_answered(case, index)
    # What a tool or another source returns is rightly absent from the corpus.
    elsewhere = bool(case.expected_tools) or (
        not index.sources.issuperset(case.expected_sources)
        if index.sources
        else len(case.expected_sources) > 1
    )
    severity = Severity.WARNING if elsewhere else Severity.ERROR
    unless = ", unless it comes from a tool or another source." if elsewhere else "."
    evidence = {need: index.holding(need) for need in index.needs(case)}
    for need, documents in evidence.items():
        if not documents:
            noun = "id" if need.passage is None else "passage"
            message = f"no document has the {noun} {listed([need.label])}."
            yield AuditFinding(severity, f"unknown {noun}", case.id, message, f"Correct it{unless}")
    if case.should_escalate:
        return

    named = [document for documents in evidence.values() for document in documents]
    asked = "\n".join([case.question, *(turn.content for turn in case.history)])
    for fact in case.must_include:
        if not keys_of(fact) or mentions(asked, fact) or _holder([fact], named):
            continue
        if not (other := _anywhere([fact], index)):
            message = f"no document holds the fact {listed([fact])}."
            remedy = f"Correct the fact or the documents{unless}"
            yield AuditFinding(severity, "unknown fact", case.id, message, remedy)
        elif named and not elsewhere:
            message = f"the fact {listed([fact])} is in {_name(other)}, not in the case's evidence."
            yield AuditFinding(Severity.WARNING, "fact", case.id, message, "Check relevant_docs.")

    references = references_of(case)
    short = all(0 < len(keys_of(reference)) <= _SHORT_REFERENCE for reference in references)
    if references and short and not case.must_include and not elsewhere:
        wanted = [keys_of(reference) for reference in references]
        candidates = [*named, *index.closest(" ".join(references))]
        known = keys_of(asked)
        if not any(
            words <= known | keys_of(whole_text(document))
            for document in candidates
            for words in wanted
        ) and not _anywhere(references, index):
            message = f"no document holds the expected answer {listed(references[:1])}."
            remedy = "Check that the documents still bear it out."
            yield AuditFinding(Severity.WARNING, "reference", case.id, message, remedy)


def _holder(facts: Sequence[str], documents: Sequence[Document]) -> Document | None:
    return next(
        (doc for doc in documents if any(mentions(whole_text(doc), fact) for fact in facts)), None
    )


def _anywhere(facts: Sequence[str], index: Index) -> Document | None:
    if found := _holder(facts, index.closest(" ".join(facts))):
        return found
    # Shared words miss a number within a tolerance, and an id that is spaced differently.
    loose = [fact for fact in facts if any(map(str.isdigit, fact))]
    return _holder(loose, index.documents) if loose else None


def _seems_answered(case: Case, index: Index) -> Iterator[AuditFinding]:
    weights = {key: index.weight(key) for key in keys_of(case.question)}
    # After earlier turns, a short question is about something that it does not name.
    if len(weights) < _FEWEST_WORDS + bool(case.history):
        return
    total = sum(weights.values())
    for document in index.closest(case.question)[:5]:
        title = keys_of(title_of(document))
        for sentence in sentences(document.text or ""):
            own = keys_of(sentence.text)
            held = sum(weights[key] for key in weights if key in own or key in title)
            itself = sum(weights[key] for key in weights if key in own)
            says_more = own - weights.keys() and not sentence.text.rstrip().endswith("?")
            if held >= _SEEMS_ANSWERED * total and itself >= _IN_THE_SENTENCE * total and says_more:
                yield AuditFinding(
                    Severity.WARNING,
                    "seems answered",
                    case.id,
                    f"it should escalate, but {_name(document)} seems to answer "
                    f"{listed([case.question])}: '{shortened(sentence.text, 200)}'",
                    "Read the document. If it answers the question, set should_escalate to no.",
                )
                return


def _name(document: Document) -> str:
    return listed([document.id or shortened(document.text or "", 40)])
