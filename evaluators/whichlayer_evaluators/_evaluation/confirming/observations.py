"""A trial or a replay, reduced to what the decision needs."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from whichlayer import Document
from whichlayer_collector import StepKind
from whichlayer_evaluators._evaluation.confirming.calls import skipped_reads, wrong_calls
from whichlayer_evaluators._model import PASSING, Bucket, Case, Cause, Layer, Status
from whichlayer_evaluators._scoring.checks import (
    dropped,
    key_terms,
    needed_evidence,
    search_queries,
    searches_of,
    unvisited_sources,
)
from whichlayer_evaluators._scoring.diagnosis import (
    Findings,
    Lead,
    at_turn,
    diagnose,
    evidence_arrived,
)

_ON_THE_WAY = frozenset({Layer.ROUTING, Layer.REWRITE, Layer.RETRIEVAL, Layer.TOOL, Layer.CONTEXT})
_MENDED_BY_EVIDENCE = ("recall", "reference_coverage", "context", "faithfulness", "escalation")


@dataclass(frozen=True, slots=True, kw_only=True)
class Observation:
    bucket: Bucket
    cause: Cause | None
    reason: str = ""
    cured: bool = False
    found: frozenset[str] = frozenset()
    """The needed documents, or with none labelled the required facts, that came back."""
    given: frozenset[str] = frozenset()
    """Those that reached the model."""
    complete: bool = False
    """All the evidence is known to have reached the model."""
    suspects: tuple[Layer, ...] = ()
    """The layers whose correction could bring more of it, in the order to try them."""
    guessed: bool = False
    """The trace does not show the cause directly."""
    bad_hop: bool = False
    """The cause is a query among hops, for which the whole question is no fair substitute."""
    lead: Lead | None = None
    wrong_calls: int = 0
    """The calls whose arguments are not as labelled."""
    skips_reads: bool = False
    acted_wrongly: bool = False
    overran: bool = False
    doubt: str | None = None
    """Why this replay's failure may be the doing of the documents that were added."""
    answer: str | None = None
    sources: tuple[str, ...] = ()
    queries: tuple[str, ...] = ()


def read(whole: Findings, turn: int | None = None, original: Findings | None = None) -> Observation:
    """`turn` is where the trial failed. With `original`, these are findings of its replay."""
    found, diagnosis = at_turn(whole, turn), diagnose(whole)
    trace = found.trace
    cause, arrived, cut = diagnosis.cause, evidence_arrived(found), found.failed("context")
    held = _evidence(found, trace.documents)
    given = _evidence(found, trace.context) - set(cut.evidence if cut else ())
    lead = _lead_of_a_hop(found, diagnosis.lead)
    reading = Observation(
        bucket=diagnosis.bucket,
        cause=cause,
        reason=diagnosis.reason,
        found=held,
        given=given,
        complete=bool(arrived) and not cut and not (cause in _ON_THE_WAY and _lacks(found, given)),
        suspects=tuple(dict.fromkeys(_suspects(found, cause, held, given))),
        guessed=_is_guess(found, cause),
        bad_hop=cause is Layer.REWRITE and (lead is not None or _has_hops(found)),
        lead=lead,
        wrong_calls=len(wrong_calls(found)),
        acted_wrongly=bool(found.failed("actions")),
        skips_reads=bool(skipped_reads(found)),
        overran=bool(found.failed("no_loop", "budget")),
        answer=whole.trace.turns[turn - 1].answer
        if turn and whole.trace.turns[turn - 1 :]
        else trace.answer,
        sources=tuple(sorted(trace.sources)),
        queries=tuple(search_queries(trace)),
    )
    if original is None:
        return reading
    cured = _cures(reading, found, at_turn(original, turn), diagnose(original).bucket)
    return replace(reading, cured=cured)


def as_asked(case: Case) -> str:
    """The question, with any key term that only an earlier turn holds."""
    unsaid = dropped(key_terms(case, missed_evidence=True), [case.question])
    return " ".join([case.question, *unsaid])


def _has_hops(found: Findings) -> bool:
    needs = needed_evidence(found.case, found.id_key)
    return any(search.is_hop for search in searches_of(found.trace, found.case, needs))


def _lead_of_a_hop(found: Findings, lead: Lead | None) -> Lead | None:
    """Where one query stood for the whole question, the question is its correction."""
    return lead if len(search_queries(found.trace)) > 1 or _has_hops(found) else None


def _cures(replay: Observation, found: Findings, original: Findings, was: Bucket) -> bool:
    # Evidence that never reached the model cannot be what mended the answer.
    if found.failed("context") and replay.given <= _evidence(original, original.trace.context):
        return False
    if replay.bucket in PASSING and was not in PASSING:
        return True
    if replay.bucket not in PASSING and replay.bucket is not Bucket.UNGRADED:
        return False
    # The bucket cannot show a cure here, so the checks have to.
    failed = [name for name in _MENDED_BY_EVIDENCE if original.failed(name)]
    mended = all(found.having(Status.PASS, name) for name in failed)
    return replay.complete and bool(failed) and mended


def _evidence(found: Findings, documents: Sequence[Document]) -> frozenset[str]:
    needs = needed_evidence(found.case, found.id_key)
    held = {need.label for need in needs if need.among(documents)}
    # A fact counts apart from its document, since the wrong chunk of it may come back.
    texts = [d.text for d in documents if d.text and (not needs or any(n.met_by(d) for n in needs))]
    facts = found.case.must_include
    return frozenset(held | (set(facts) - set(dropped(facts, texts))))


def _lacks(found: Findings, given: frozenset[str]) -> bool:
    return not given.issuperset(found.case.must_include)


def _suspects(
    found: Findings, cause: Cause | None, held: frozenset[str], given: frozenset[str]
) -> Iterable[Layer]:
    in_a_loop = {Layer.TOOL: wrong_calls(found), Layer.ROUTING: skipped_reads(found)}
    # The cause's own correction comes first, so that another is not credited with its cure.
    yield from sorted((n for n, calls in in_a_loop.items() if calls), key=lambda n: n is not cause)
    if found.failed("actions") or (found.case.should_escalate and cause is not Layer.ROUTING):
        return
    if cause is Layer.ROUTING:
        yield Layer.ROUTING
    if not evidence_arrived(found) or (cause is Layer.RETRIEVAL and _lacks(found, held)):
        if _may_be_the_query(found, cause):
            yield Layer.REWRITE
        routing = found.failed("routing")
        unchosen = routing and set(map(str.casefold, routing.evidence))
        if cause is not Layer.ROUTING and unchosen and unchosen - unvisited_sources(found.trace):
            yield Layer.ROUTING
        yield Layer.TOOL if cause is Layer.TOOL else Layer.RETRIEVAL
    if cause is Layer.CONTEXT or held - given:
        yield Layer.CONTEXT


def _may_be_the_query(found: Findings, cause: Cause | None) -> bool:
    if cause is Layer.REWRITE:
        return True
    if cause in (Layer.ROUTING, Layer.STOPPING, Layer.TOOL):
        return bool(found.failed("rewrite")) and cause is not Layer.STOPPING
    # A query that changed no word of the question cannot be cured by the question.
    asked, queries = _words(as_asked(found.case)), search_queries(found.trace)
    rewritten = queries or found.trace.steps_of(StepKind.REWRITE)
    return bool(rewritten) and asked not in map(_words, queries)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _is_guess(found: Findings, cause: Cause | None) -> bool:
    """A dropped key term is there to see. That some other word mattered is an estimate."""
    if cause is Layer.REWRITE and (rewrite := found.failed("rewrite")):
        terms = key_terms(found.case, missed_evidence=True)
        return set(rewrite.evidence).isdisjoint(terms)
    return cause in (Layer.RETRIEVAL, Layer.GENERATION, Layer.ESCALATION, "unknown")
