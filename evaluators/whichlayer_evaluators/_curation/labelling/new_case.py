"""Making a golden case of what a person reviewed."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from whichlayer import Document
from whichlayer_evaluators._cases import default_id
from whichlayer_evaluators._curation.labelling.queues import Subject
from whichlayer_evaluators._model import Case, InputError, RelevantDoc, is_conversation
from whichlayer_evaluators._scoring.checks import needed_evidence

Evidence = RelevantDoc | str
"""A document by its ids, or a passage."""


@dataclass(frozen=True, slots=True)
class Hit:
    """A document that can be ticked as relevant."""

    key: str
    name: str | None
    document: Document | None
    """None for evidence that the case needs, and no search returned."""
    evidence: tuple[Evidence, ...]
    """What ticking it puts in the case."""
    ticked: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Edits:
    """As typed. A list has one item a line."""

    question: str
    expected_answer: Sequence[str]
    must_include: str
    should_escalate: bool
    scenario: str
    ticked: Collection[str]
    other_docs: str


def starting_case(subject: Subject, approved: bool) -> Case:
    """The agent's answer is offered as the reference only where a person called it correct."""
    case = _with_later_turns(subject)
    if subject.address.run_id is not None or not approved:
        return case
    if subject.handed_off:
        return case.model_copy(update={"should_escalate": True})
    return case.model_copy(update={"expected_answer": _texts([subject.answer or ""])})


def _with_later_turns(subject: Subject) -> Case:
    """A log's labels are about all its turns, which a case of its first message would not run."""
    if subject.trace is None or is_conversation(subject.case):
        return subject.case
    asked = (_text(turn.question or "") for turn in subject.trace.turns[1:])
    later = tuple(Case(question=question) for question in asked if question)
    return subject.case.model_copy(update={"follow_ups": later})


def hits_of(subject: Subject, case: Case, id_key: str | None) -> list[Hit]:
    """Each document once, in order of retrieval, and then what the case needs beside them."""
    needed: list[Evidence] = [*(d for d in case.relevant_docs if d.grade), *case.relevant_passages]
    needs = {each: needed_evidence(_needing(each), id_key)[0] for each in needed}
    hits: dict[Evidence, Hit] = {}
    for own, document in _named(subject.trace.documents if subject.trace else (), id_key):
        met = tuple(each for each, need in needs.items() if need.met_by(document))
        if own not in hits or (met and not hits[own].ticked):
            hits[own] = _hit(own, document, met)
    found = {each for hit in hits.values() for each in hit.evidence}
    return [*hits.values(), *(_hit(each, None, (each,)) for each in needs if each not in found)]


def _needing(evidence: Evidence) -> Case:
    if isinstance(evidence, str):
        return Case(id="", question="", relevant_passages=(evidence,))
    return Case(id="", question="", relevant_docs=(evidence,))


def _hit(own: Evidence, document: Document | None, met: tuple[Evidence, ...]) -> Hit:
    key = hashlib.sha256(ascii(own).encode()).hexdigest()[:16]
    if document is None and isinstance(own, str):
        return Hit(key, own, None, met, True)
    name = None if isinstance(own, str) else " or ".join(own.ids)
    return Hit(key, name, document, met or (own,), bool(met))


def _named(
    documents: Sequence[Document], id_key: str | None
) -> Iterator[tuple[Evidence, Document]]:
    def name_of(document: Document) -> str:
        keyed = document.metadata.get(id_key) if id_key else None
        return str(document.parent_id or keyed or document.id or "").strip()

    sources: dict[str, set[str | None]] = {}
    for document in documents:
        sources.setdefault(name_of(document), set()).add(document.source)
    for document in documents:
        if name := name_of(document):
            # Ticket 7 must not count as found because policy 7 came back.
            shared = document.source and len(sources[name]) > 1
            yield RelevantDoc(ids=(f"{document.source}:{name}" if shared else name,)), document
        elif passage := _text(document.text or ""):
            yield passage, document


def edited(case: Case, hits: Sequence[Hit], edits: Edits) -> Case:
    """The labels that the form does not show stay as they were."""
    if not (question := _text(edits.question)):
        raise InputError("a case needs a question. Go back, and write it.")
    ticked = [each for hit in hits if hit.key in edits.ticked for each in hit.evidence]
    typed = (RelevantDoc(ids=(name,)) for name in _texts(edits.other_docs.splitlines()))
    docs = list(dict.fromkeys([*(each for each in ticked if not isinstance(each, str)), *typed]))
    ids = {name for doc in docs for name in doc.ids}
    docs += [doc for doc in case.relevant_docs if not doc.grade and ids.isdisjoint(doc.ids)]
    # Beside actions, no label lets a hand-off pass, where an explicit no makes it a miss.
    is_open = case.expected_actions is not None and case.should_escalate is not False
    case = case.model_copy(
        update={
            "question": question,
            "expected_answer": _texts(edits.expected_answer),
            "must_include": _texts(edits.must_include.splitlines()),
            "relevant_docs": tuple(docs),
            "relevant_passages": _texts([each for each in ticked if isinstance(each, str)]),
            "should_escalate": edits.should_escalate or (None if is_open else False),
            "scenario": _text(edits.scenario) or None,
            "reviewed": True,
        }
    )
    return case if case.id else case.model_copy(update={"id": default_id(case)})


def _text(typed: str) -> str:
    return typed.replace("\r\n", "\n").replace("\r", "\n").strip()


def _texts(typed: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(_text, typed))))
