"""Turning a verdict that rests on masked text into an error.

Masking touches few of a trace's values, so a check errors only where it reads one of those.
"""

import re
from collections.abc import Iterable

from whichlayer import Document
from whichlayer._content import (
    ALTERED,
    MARK,
    MASKED,
    Masker,
    has_mark,
    may_be_ordinary,
    names_a_secret,
)
from whichlayer_collector import Trace
from whichlayer_evaluators._model import Case, Layer, Result, Status, Support, Verdict

NEEDS_MASKED = Result.error("it needs text that was masked or redacted")

_LIKE_PRIVATE_DATA = re.compile(r"[\dA-Z@]")
_MASKED_FIELD = re.compile(rf"""(?<![\w.-])([\w.-]++)["']?: ?["']?{re.escape(MASKED)}""")
_WORD = re.compile(r"[a-z]+")
_OF_CLAIMS = ("faithfulness", "citations", "citation_coverage")
_OF_NO_TEXT = ("budget", "tool_errors")


def unless_masked(name: str, layer: Layer, result: Result, trace: Trace, case: Case) -> Result:
    """The result of a built-in check, if masking cannot have swayed it."""
    if result.score is None or result.violation or name in _OF_NO_TEXT:
        return result
    if name in _OF_CLAIMS and any(ALTERED in reply for reply in trace.replies):
        return NEEDS_MASKED
    swayed = _may_fail if result.status is Status.FAIL else _may_pass
    return NEEDS_MASKED if swayed(name, layer, result, trace, case) else result


def may_be_masked(facts: Iterable[str], trace: Trace) -> bool:
    """Whether a mark in the evidence could stand for one of them."""
    return _hide(_evidence(trace), " ".join(facts))


def _may_pass(name: str, layer: Layer, result: Result, trace: Trace, case: Case) -> bool:
    """Two marks look alike whatever they hide, and a mark may hide what is forbidden."""
    if name == "correctness":
        labels = case.must_include, case.expected_answer, case.expected_fields
        return has_mark(_said(trace)) and bool(case.must_not_include or has_mark(labels))
    if name == "faithfulness":
        fields = [set(_WORD.findall(name.lower())) for name in _ordinary_fields(_evidence(trace))]
        said = [set(_WORD.findall(verdict.claim.lower())) for verdict in result.verdicts]
        is_about_one = any(words <= claim for words in fields for claim in said)
        return is_about_one or any(has_mark(verdict.claim) for verdict in result.verdicts)
    return layer is Layer.ROUTING and has_mark(_route(trace))


def _may_fail(name: str, layer: Layer, result: Result, trace: Trace, case: Case) -> bool:
    if name == "correctness":
        says_forbidden = set(result.evidence) & set(case.must_not_include)
        return has_mark(_said(trace)) and (not says_forbidden or has_mark(result.evidence))
    if name in _OF_CLAIMS:
        doubted = [each for each in result.verdicts if each.support is not Support.SUPPORTED]
        if name == "faithfulness" and doubted:
            return all(_rests_on_a_mark(verdict, trace) for verdict in doubted)
        return has_mark(_said(trace)) or _hide(trace.documents, " ".join(trace.replies))
    if name == "no_loop":
        repeated = (step for step in trace.lookups if f"'{step.name}'" in result.reason)
        return any(has_mark([step.arguments, step.output]) for step in repeated)
    if layer is Layer.ROUTING:
        return has_mark(_route(trace))
    if layer is Layer.REWRITE:
        return has_mark([trace.question, *([step.query, step.rewrites] for step in trace.steps)])
    if layer in (Layer.RETRIEVAL, Layer.CONTEXT, Layer.STOPPING):
        if has_mark([[hit.id, hit.parent_id] for hit in trace.documents]):
            return True
        by_id = case.relevant_docs and not case.relevant_passages
        if by_id and name not in ("relevance", "reference_coverage"):
            return False
        wanted = *case.relevant_passages, *case.expected_answer, *case.must_include
        return may_be_masked(wanted, trace)
    if layer is Layer.ESCALATION:
        return any(has_mark(r) and not re.search(r"\w", MARK.sub("", r)) for r in trace.replies)
    return has_mark(_said(trace))


def _rests_on_a_mark(verdict: Verdict, trace: Trace) -> bool:
    if has_mark(verdict.claim):
        return True
    if _ordinary_fields(_evidence(trace)):
        return True
    words = verdict.unsupported_words
    may_be_private = not words or any(map(_LIKE_PRIVATE_DATA.search, words))
    if not (may_be_private or names_a_secret(verdict.claim)):
        return False
    near = trace.documents + trace.given
    if verdict.passage:
        near = (Document(None, verdict.passage), *(d for d in near if ALTERED in (d.text or "")))
    return _hide(near, verdict.claim)


def _hide(documents: Iterable[Document], wanted: str) -> bool:
    """Whether a mark in their text could stand for this. `[masked]` stands only for a secret."""
    documents = tuple(documents)
    marks = {mark for hit in documents for mark in MARK.findall(hit.text or "")}
    if marks != {MASKED} or _ordinary_fields(documents):
        return bool(marks)
    return has_mark(wanted) or names_a_secret(wanted) or Masker().secrets(wanted) != wanted


def _ordinary_fields(documents: Iterable[Document]) -> set[str]:
    """Masked fields with a name such as `cookie_flavour`, which could have held anything."""
    masked = (hit for hit in documents if has_mark([hit.text, hit.metadata]))
    texts = (f"{hit.text} {hit.metadata}" for hit in masked)
    return {name for text in texts for name in _MASKED_FIELD.findall(text) if may_be_ordinary(name)}


def _evidence(trace: Trace) -> tuple[Document, ...]:
    outputs = (Document(None, step.output) for step in trace.lookups if has_mark(step.output))
    return (*trace.documents, *trace.given, *outputs)


def _said(trace: Trace) -> list[object]:
    return [[turn.answer, turn.fields] for turn in trace.turns or (trace,)]


def _route(trace: Trace) -> list[object]:
    return [[step.name, step.source, step.chosen] for step in trace.steps]
