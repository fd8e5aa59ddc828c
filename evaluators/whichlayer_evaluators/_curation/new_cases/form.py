"""A case as its form shows it, and the case that a filled form means."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from whichlayer import Document
from whichlayer_evaluators._cases import read_cases
from whichlayer_evaluators._curation.new_cases import arguments
from whichlayer_evaluators._curation.new_cases.drafts import CaseDraft
from whichlayer_evaluators._curation.suggesting import Evidence, named_documents
from whichlayer_evaluators._model import (
    Case,
    InputError,
    RelevantDoc,
    ToolCall,
    has_labels,
    says_what_is_right,
)
from whichlayer_evaluators._scoring.checks import needed_evidence

_EVIDENCE = TypeAdapter(tuple[Evidence, ...])
_HAND_OFF = {"yes": True, "no": False, "either": None}


class ActionRow(NamedTuple):
    name: str
    arguments: str
    ticked: bool


@dataclass(frozen=True, slots=True)
class DocumentChoice:
    value: str
    """As JSON, what ticking it puts in the case."""
    name: str | None
    document: Document | None
    """None for evidence that the case needs, and no search returned."""
    needed: bool
    suggested: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class CaseForm:
    """As typed. `facts` and `documents` are those that are ticked. A text has one item a line."""

    question: str
    follow_ups: Sequence[str]
    expected_answer: Sequence[str]
    facts: Sequence[str]
    other_facts: str = ""
    must_not_include: str
    documents: Sequence[str]
    other_documents: str = ""
    actions: Sequence[ActionRow]
    no_actions: bool
    hand_off: str
    """yes, no or either."""
    should_ask: bool
    scenario: str


def form_of(draft: CaseDraft) -> CaseForm:
    """An action of the agent's that the case does not expect is there too, with no tick."""
    case = draft.prefilled
    expected = case.expected_actions or ()
    made = [call for call in draft.suggestion.actions or () if call not in expected]
    is_new = draft.trial is None and not draft.is_reviewed
    hand_off = bool(case.should_escalate) if is_new else case.should_escalate
    return CaseForm(
        question=case.question,
        follow_ups=[each.question for each in case.follow_ups],
        expected_answer=case.expected_answer,
        facts=case.must_include,
        must_not_include="\n".join(case.must_not_include),
        documents=[choice.value for choice in document_choices(draft) if choice.needed],
        actions=[
            ActionRow(call.name, arguments.spelled(call.arguments), call in expected)
            for call in (*expected, *made)
        ],
        no_actions=case.expected_actions == (),
        hand_off=next(word for word, meaning in _HAND_OFF.items() if meaning is hand_off),
        should_ask=bool(case.should_ask),
        scenario=case.scenario or "",
    )


def document_choices(draft: CaseDraft) -> list[DocumentChoice]:
    """Each document once. Those that are needed or suggested come first."""
    case, id_key = draft.prefilled, draft.settings.id_key
    needed: list[Evidence] = [*(d for d in case.relevant_docs if d.grade), *case.relevant_passages]
    needs = {each: needed_evidence(_needing(each), id_key)[0] for each in needed}
    found: dict[Evidence, tuple[Document, tuple[Evidence, ...]]] = {}
    for own, document in named_documents(draft.trace, id_key) if draft.trace else ():
        met = tuple(each for each, need in needs.items() if need.met_by(document))
        if own not in found or (met and not found[own][1]):
            found[own] = document, met
    choices = [
        DocumentChoice(
            _json(met or (own,)), _name(own), document, bool(met), own in draft.suggestion.evidence
        )
        for own, (document, met) in found.items()
    ]
    returned = {each for _, met in found.values() for each in met}
    choices += (
        DocumentChoice(_json((each,)), _name(each) or str(each), None, True)
        for each in needs
        if each not in returned
    )
    return sorted(choices, key=lambda choice: not (choice.needed or choice.suggested))


def edited(case: Case, form: CaseForm) -> Case:
    """The labels that the form does not show stay as they were."""
    if not (question := _text(form.question)):
        raise InputError("a case needs a question.")
    if form.hand_off not in _HAND_OFF:
        raise InputError("say whether the agent should hand off.")
    if form.hand_off == "yes" and form.should_ask:
        raise InputError("the agent cannot both hand off and ask what the user meant. Keep one.")
    ticked = _ticked(form.documents)
    docs = [*(each for each in ticked if not isinstance(each, str)), *_typed(form.other_documents)]
    ids = {name for doc in docs for name in doc.ids}
    docs += [doc for doc in case.relevant_docs if not doc.grade and ids.isdisjoint(doc.ids)]
    follow_ups = (
        (earlier or Case(question="")).model_copy(update={"question": text})
        for typed, earlier in zip_longest(form.follow_ups, case.follow_ups)
        if (text := _text(typed or ""))
    )
    return case.model_copy(
        update={
            "question": question,
            "follow_ups": tuple(follow_ups),
            "expected_answer": _texts(form.expected_answer),
            "must_include": _texts([*form.facts, *form.other_facts.splitlines()]),
            "must_not_include": _texts(form.must_not_include.splitlines()),
            "relevant_docs": tuple(dict.fromkeys(docs)),
            "relevant_passages": tuple(each for each in ticked if isinstance(each, str)),
            "expected_actions": _actions(form),
            "should_escalate": _HAND_OFF[form.hand_off],
            "should_ask": form.should_ask or (False if case.should_ask is False else None),
            "scenario": _text(form.scenario) or None,
            "reviewed": True,
        }
    )


def why_too_weak(case: Case) -> str | None:
    """Why a wrong answer would not fail it."""
    parts = (case, *filter(has_labels, case.follow_ups))
    if any(says_what_is_right(c) or c.should_escalate or c.expected_actions for c in parts):
        return None
    if case.expected_actions is not None:
        return "This case expects only that nothing is changed, so a wrong reply would pass too."
    return "This case does not say what a right answer is, so its trials could never pass."


def _actions(form: CaseForm) -> tuple[ToolCall, ...] | None:
    rows = [row for row in form.actions if row.ticked and (row.name + row.arguments).strip()]
    if rows and form.no_actions:
        raise InputError("an action is ticked, and so is “Nothing may be changed”. Keep one.")
    if not all(row.name.strip() for row in rows):
        raise InputError("an action needs the name of its tool.")
    calls = (
        ToolCall(name=row.name.strip(), arguments=arguments.parsed(row.arguments)) for row in rows
    )
    return tuple(calls) if rows or form.no_actions else None


def _ticked(values: Iterable[str]) -> list[Evidence]:
    try:
        found = (each for value in values for each in _EVIDENCE.validate_json(value))
        return list(dict.fromkeys(found))
    except ValidationError:
        raise InputError("a ticked document is not one of this form's. Reload it.") from None


def _typed(lines: str) -> tuple[RelevantDoc, ...]:
    """As a golden set reads them, so `a or b` is either."""
    row = {"question": "?", "relevant_docs": list(_texts(lines.splitlines()))}
    return read_cases([row]).cases[0].relevant_docs if lines.strip() else ()


def _needing(evidence: Evidence) -> Case:
    if isinstance(evidence, str):
        return Case(question="", relevant_passages=(evidence,))
    return Case(question="", relevant_docs=(evidence,))


def _name(evidence: Evidence) -> str | None:
    return None if isinstance(evidence, str) else " or ".join(evidence.ids)


def _json(evidence: tuple[Evidence, ...]) -> str:
    return json.dumps(_EVIDENCE.dump_python(evidence, exclude_defaults=True))


def _text(typed: str) -> str:
    return typed.replace("\r\n", "\n").replace("\r", "\n").strip()


def _texts(typed: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(_text, typed))))
