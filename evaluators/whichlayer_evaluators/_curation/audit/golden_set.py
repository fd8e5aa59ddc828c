"""The faults that a golden set shows by itself."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from whichlayer import Document
from whichlayer_collector._dialects import NO_HINTS, Hints
from whichlayer_evaluators._cases import GoldenSet, question_key
from whichlayer_evaluators._curation.audit.against_corpus import corpus_findings
from whichlayer_evaluators._curation.audit.conversations import conversation_findings, tool_findings
from whichlayer_evaluators._curation.audit.finding import Audit, AuditFinding, Severity
from whichlayer_evaluators._curation.audit.index import Index
from whichlayer_evaluators._model import (
    Case,
    counted,
    has_labels,
    listed,
    references_of,
    says_what_is_right,
)
from whichlayer_evaluators._scoring.checks import is_same_tool, needed_evidence
from whichlayer_evaluators._scoring.text import mentions

_HEALTHY_PERCENT = range(10, 21)
_error = partial(AuditFinding, Severity.ERROR)
_warning = partial(AuditFinding, Severity.WARNING)


def audit_cases(
    golden: GoldenSet,
    corpus: Sequence[Document] | None,
    *,
    id_key: str | None = None,
    hints: Hints = NO_HINTS,
) -> Audit:
    cases = golden.cases
    findings = [_warning(text, None, text) for text in golden.warnings]
    findings += (*_duplicates(cases), *tool_findings(cases, hints))
    for case in cases:
        findings += (*_missing_labels(case), *conversation_findings(case))
        findings += (
            finding for each in _with_follow_ups(case) for finding in _contradictions(each)
        )
    asked = [each for case in cases for each in _with_follow_ups(case)]
    index = None if corpus is None else Index(corpus, asked, id_key)
    if index:
        findings += (finding for case in asked for finding in corpus_findings(case, index))

    unanswerable = sum(bool(case.should_escalate) for case in cases)
    percent = round(100 * unanswerable / len(cases))
    # In a set of tasks, the cases that ask for what must be refused play that part.
    is_of_tasks = all(case.expected_actions is not None for case in cases)
    if percent not in _HEALTHY_PERCENT and not is_of_tasks:
        remedy = (
            "Add questions that the sources cannot answer, with should_escalate set to yes."
            if percent < _HEALTHY_PERCENT.start
            else "Add answerable questions: an agent that always hands off scores too well here."
        )
        message = f"{percent}% of the cases are unanswerable, where 10 to 20% is healthy."
        findings.append(_warning("share", None, message, remedy))
    sources = [_sources_needed(case, index) for case in cases]
    two_sources = sum(len(needed) > 1 for needed in sources)
    # An agent with one source has no second to forget.
    if not two_sources and len(set[str]().union(*sources)) > 1:
        findings.append(
            _warning(
                "two sources",
                None,
                "No case needs two sources, so an agent that stops at the first is never caught.",
                "Add some, and name both in expected_sources.",
            )
        )
    if unreviewed := [case.id for case in cases if case.reviewed is False]:
        message = f"{counted(len(unreviewed), 'unreviewed case')}: {listed(unreviewed)}."
        findings.append(
            _warning("unreviewed", None, message, "Read each, and set reviewed to yes.")
        )
    return Audit(
        findings=tuple(sorted(findings, key=lambda finding: finding.severity)),
        cases=len(cases),
        unanswerable=unanswerable,
        with_answer=sum(_says_what_is_right(case) and not case.should_escalate for case in cases),
        with_evidence=sum(bool(needed_evidence(case)) for case in cases),
        two_sources=two_sources,
        unreviewed=len(unreviewed),
        documents=None if corpus is None else len(corpus),
    )


def _duplicates(cases: Sequence[Case]) -> Iterator[AuditFinding]:
    for name, count in Counter(case.id for case in cases).items():
        if count > 1:
            yield _error("id", name, f"duplicate id, used {count} times.", "Give each its own.")
    firsts: dict[object, Case] = {}
    for case in cases:
        later = tuple(question_key(each.question) for each in case.follow_ups), case.simulated_user
        inputs = json.dumps(case.inputs, sort_keys=True)
        asked = question_key(case.question), case.history, inputs, later
        first = firsts.setdefault(asked, case)
        if first is case:
            continue
        if {first.should_escalate, case.should_escalate} == {True, False}:
            message = f"duplicate of '{first.id}', with the opposite should_escalate."
            yield _error("opposite", case.id, message, "Keep the one that is right.")
        else:
            message = f"duplicate of '{first.id}': the same question, history and inputs."
            yield _warning("duplicate", case.id, message, "Remove one, or it counts twice.")


def _contradictions(case: Case) -> Iterator[AuditFinding]:
    forbidden = {name.casefold() for name in case.forbidden_sources}
    clashes = {
        "source": [name for name in case.expected_sources if name.casefold() in forbidden],
        "tool": [
            wanted.name
            for wanted in (*case.expected_tools, *(case.expected_actions or ()))
            for banned in case.forbidden_tools
            if is_same_tool(wanted.name, banned.name)
            and banned.arguments.items() <= wanted.arguments.items()
        ],
        "fact": [
            banned
            for banned in case.must_not_include
            if any(mentions(fact, banned) for fact in case.must_include)
            or (case.expected_answer and all(mentions(a, banned) for a in case.expected_answer))
        ],
    }
    for noun, both in clashes.items():
        if both:
            message = f"the {noun} {listed(both)} is both expected and forbidden."
            yield _error("clash", case.id, message, "Remove it from one of the two columns.")
    if case.should_escalate and case.must_include:
        message = "it should escalate, yet it has facts in must_include."
        yield _warning("escalates", case.id, message, "If the sources hold them, it should not.")


def _missing_labels(case: Case) -> Iterator[AuditFinding]:
    if any(map(_can_be_graded_offline, (case, *case.follow_ups))):
        return
    remedy = "Fill in expected_answer or must_include, or set should_escalate to yes."
    if _says_what_is_right(case):
        message = "only a judge can apply its marking criteria."
        yield _warning("judge", case.id, message, remedy)
    elif case.must_not_include:
        message = "must_not_include can fail an answer, but cannot show that one is right."
        yield _warning("no answer", case.id, message, remedy)
    elif case.should_escalate is None:
        yield _warning("no label", case.id, "it has no label, so no check can judge it.", remedy)
    else:
        message = "nothing says what a right answer is, so correctness cannot judge it."
        yield _warning("no answer", case.id, message, remedy)


def _says_what_is_right(case: Case) -> bool:
    parts = (case, *case.follow_ups)
    return any(says_what_is_right(each) or each.expected_actions is not None for each in parts)


def _can_be_graded_offline(case: Case) -> bool:
    exact = references_of(case) or case.must_include or case.expected_fields or case.should_ask
    return bool(exact or case.should_escalate) or case.expected_actions is not None


def _with_follow_ups(case: Case) -> Iterator[Case]:
    """Each follow-up that has labels is named by its case and turn."""
    yield case
    for turn, follow_up in enumerate(case.follow_ups, 2):
        if has_labels(follow_up):
            yield follow_up.model_copy(update={"id": f"{case.id}, turn {turn}"})


def _sources_needed(case: Case, index: Index | None) -> set[str]:
    if case.expected_sources:
        return set(case.expected_sources)
    sources = {tool.name for tool in case.expected_tools}
    if index is None:
        return sources
    for need in index.needs(case):
        held_by = {document.source for document in index.holding(need)}
        if len(held_by) == 1:
            sources.update(filter(None, held_by))
    return sources
