"""What can be said of one live trace, which has no labels."""

from collections.abc import Iterable, Mapping

from whichlayer_collector import Ending, Trace
from whichlayer_collector._store import LiveCheck, LiveScore
from whichlayer_evaluators._model import Bucket, Case, Layer, Result, Status, Trial, shortened
from whichlayer_evaluators._model.metrics import is_clean
from whichlayer_evaluators._runs.totals import patterns_of
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._scoring.checks import is_search
from whichlayer_evaluators._scoring.conversations import as_graded
from whichlayer_evaluators._scoring.diagnosis import Blame, Findings, crashed_step
from whichlayer_evaluators._scoring.verifier import handed_off

_NEED_NO_LABELS = frozenset(
    {"constraints", "rewrite", "relevance", "tool_errors", "no_loop", "budget"}
    | {"faithfulness", "citations", "citation_coverage"}
)
NOTHING_CAME_BACK = "handed off after searches that returned nothing"
# The trace has the whole text. Scores are read by the thousand, and stay small.
_LONGEST_QUESTION = 2000
_LONGEST_REASON = 500
_MOST_PATTERNS = 5


def live_checks(scorer: Scorer) -> dict[str, Layer]:
    """Those of its checks that apply to live traces, in the order of their layers."""
    wanted = _NEED_NO_LABELS | scorer.own | {rubric.name for rubric in scorer.settings.rubrics}
    return {name: layer for name, layer in scorer.layers.items() if name in wanted}


def score_live(trace: Trace, scorer: Scorer, topic: str | None = None) -> LiveScore:
    """The tag `scenario` says which constraints apply. A topic is too often a wrong guess."""
    layers = live_checks(scorer)
    case = Case(
        id=trace.id,
        question=trace.question or "",
        history=trace.history,
        scenario=trace.tags.get("scenario"),
    )
    if trace.gap:
        return _incomplete(trace, case, scorer, layers, topic)
    results, trace = scorer.results(layers, trace, case), as_graded(trace, case)
    found = Findings(trace, case, results, layers)
    crashed = trace.ending._is_failure
    escalated = not crashed and handed_off(trace)
    blame = _blame(found, crashed, escalated)
    error = found.having(Status.ERROR, *layers)
    return _record(
        trace,
        found.results,
        blame,
        unmeasured=error.reason if error else None,
        topic=topic,
        crashed=crashed,
        escalated=None if trace.content_hidden and trace.escalated is None else escalated,
        judged=bool(scorer.judges),
        patterns=_patterns(found, blame, crashed),
    )


def unscorable(trace: Trace, checks: Iterable[str], reason: str) -> LiveScore:
    return _record(trace, dict.fromkeys(checks, Result.error(reason)), None, unmeasured=reason)


def _incomplete(
    trace: Trace, case: Case, scorer: Scorer, layers: Mapping[str, Layer], topic: str | None
) -> LiveScore:
    """Any failure may be the doing of a lost span, except a forbidden call that did arrive."""
    reason = f"the trace is incomplete: {trace.gap}"
    results = dict.fromkeys(layers, Result.error(reason))
    rules = scorer.results(["constraints"], trace, case)["constraints"]
    if rules.violation or rules.status is Status.SKIP:
        results["constraints"] = rules
    found = Findings(trace, case, results, layers)
    blame = found.blame("constraints")
    patterns = _patterns(found, blame, crashed=False)
    return _record(trace, results, blame, unmeasured=reason, topic=topic, patterns=patterns)


def _blame(found: Findings, crashed: bool, escalated: bool) -> Blame | None:
    """With no labels to follow the evidence by, the earliest layer that failed."""
    if violation := found.blame(*(name for name, r in found.results.items() if r.violation)):
        return violation
    if crashed:
        trace = found.trace
        looped = found.blame("no_loop") if trace.ending is Ending.CANCELLED else None
        outside = Blame("unknown", f"{trace.error or 'it crashed'} (outside every traced step)")
        return looped or crashed_step(trace) or found.blame("no_loop", "budget") or outside
    # "A colleague will call" is courtesy. A figure in a hand-off is an answer after all.
    invented = found.failed("faithfulness")
    courtesy = escalated and invented and not any(map(str.isdigit, "".join(invented.evidence)))
    # With no label, a hand-off after poor results may well be right.
    excused = {"relevance": escalated, "faithfulness": courtesy}
    return found.blame(*(name for name in found.layers if not excused.get(name)))


def _patterns(found: Findings, blame: Blame | None, crashed: bool) -> tuple[str, ...]:
    """Those that a run would give a trial which failed in this way."""
    if blame is None:
        return ()
    checks = {name: r for name, r in found.results.items() if found.layers[name] == blame.cause}
    unsupported = "faithfulness" in checks and found.failed("faithfulness")
    trial = Trial(
        case=found.case.id,
        trial=0,
        question=found.case.question,
        checks=checks,
        bucket=Bucket.CRASHED if crashed else Bucket.UNSUPPORTED if unsupported else Bucket.LUCKY,
        cause=blame.cause,
        patterns=blame.patterns,
    )
    return tuple(dict.fromkeys(patterns_of(trial)))[:_MOST_PATTERNS]


def _record(
    trace: Trace,
    results: Mapping[str, Result],
    blame: Blame | None,
    *,
    unmeasured: str | None,
    topic: str | None = None,
    crashed: bool = False,
    escalated: bool | None = None,
    judged: bool = False,
    patterns: tuple[str, ...] = (),
) -> LiveScore:
    reason = blame.reason if blame else unmeasured or (_why_handed_off(trace) if escalated else "")
    clean = is_clean(has_fault=blame is not None, has_error=unmeasured is not None)
    return LiveScore(
        trace_id=trace.id,
        span_id=trace.span_id,
        start_ns=trace.start_ns,
        conversation=trace.tags.get("session") or None,
        question=trace.question and trace.question[:_LONGEST_QUESTION],
        topic=topic,
        escalated=escalated,
        crashed=crashed,
        failed=None if clean is None else not clean,
        layer=str(blame.cause) if blame else None,
        reason=shortened(reason, _LONGEST_REASON),
        judged=judged,
        seconds=trace.seconds,
        cost=trace.cost,
        checks={name: _kept(result) for name, result in results.items()},
        patterns=patterns,
    )


def _why_handed_off(trace: Trace) -> str:
    searches = list(filter(is_search, trace.lookups))
    is_empty = searches and all(step.documents == () for step in searches)
    return ": ".join(filter(None, [NOTHING_CAME_BACK if is_empty else "", trace.escalation_reason]))


def _kept(result: Result) -> LiveCheck:
    told = result.status in (Status.FAIL, Status.ERROR)
    reason = shortened(str(result.reason), _LONGEST_REASON) if told else ""
    return LiveCheck(
        str(result.status), None if result.score is None else float(result.score), reason
    )
