"""From a trial's trace to the trial as it is stored: scored, and with its secrets masked."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from whichlayer_collector import StepKind, Trace
from whichlayer_evaluators._agents.replay import served_and_live, vetted
from whichlayer_evaluators._evaluation.misspelt import consulted_names
from whichlayer_evaluators._evaluation.plan import PendingTrial
from whichlayer_evaluators._model import Bucket, Result, Status, Trial, by_judge
from whichlayer_evaluators._runs import Run, doubted, masked_trial
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._scoring.judges.client import metered


class ScoredTrial(NamedTuple):
    trial: Trial
    documents: Mapping[str, str]
    """A fingerprint of each document that it saw."""


class TrialScorer:
    """Safe to use from several threads."""

    def __init__(self, run: Run, scorer: Scorer) -> None:
        self._run, self._details, self._scorer = run, run._details, scorer
        self._harmless_skips: dict[str, Result] = {}

    def __call__(self, pending: PendingTrial) -> ScoredTrial:
        if pending.unchanged is not None:
            return ScoredTrial(pending.unchanged, pending.documents)
        if (trace := pending.trace) is None:
            reason = pending.why_missing
            checks = dict.fromkeys(self._scorer.layers, Result.error(reason))
            trial = _trial_of(pending, checks=checks, bucket=Bucket.UNGRADED, reason=reason)
            return ScoredTrial(self._masked(trial, pending), pending.documents)
        documents = _fingerprints(trace, self._details.settings.id_key)
        trial = self._masked(self._scored(pending, trace), pending)
        return ScoredTrial(trial, {**documents, **pending.documents})

    def _scored(self, pending: PendingTrial, trace: Trace) -> Trial:
        details, case, served, live = self._details, pending.case, 0, 0
        if pending.cut_short:
            trace = replace(trace, _refusal=pending.cut_short)
        trace = doubted(trace, case, details.searching_agents)
        if details.replay_of is not None:
            trace = vetted(trace, strict=details.strict)
            served, live = served_and_live(trace)
        with metered() as used:
            outcome = self._scorer.score(
                trace, case, pending.kept, made_elsewhere=details.made_elsewhere
            )
        tools = trace.steps_of(StepKind.TOOL)
        return _trial_of(
            pending,
            trace_id=trace.id or None,
            span_id=trace.span_id or None,
            answer=trace.answer,
            error=trace.error,
            checks=outcome.checks,
            bucket=outcome.bucket,
            cause=outcome.cause,
            turn=outcome.turn,
            step=outcome.step,
            patterns=outcome.patterns,
            turns=len(trace.turns) or 1,
            also=outcome.also,
            reason=outcome.reason,
            outcome_cost=outcome.cost,
            seconds=trace.seconds,
            input_tokens=trace.input_tokens,
            output_tokens=trace.output_tokens,
            cost=trace.cost,
            judges=by_judge([*pending.simulator, *used]),
            lookups=len(trace.lookups),
            consulted=consulted_names(trace),
            undeclared_tools=tuple(sorted({tool.name for tool in tools if tool.read_only is None})),
            served=served,
            live=live,
        )

    def _masked(self, trial: Trial, pending: PendingTrial) -> Trial:
        """Most checks skip, in the same words for every trial. Those are searched only once."""
        harmless = self._harmless_skips
        new = {name: each for name, each in trial.checks.items() if each != harmless.get(name)}
        searched = replace(trial, checks=new)
        masked = masked_trial(searched, self._run, pending.case.inputs, pending.secrets)
        for name, result in new.items():
            if result.status is Status.SKIP and masked.checks[name] == result:
                harmless[name] = result
        if masked is searched:
            return trial
        return replace(masked, checks={**trial.checks, **masked.checks})


def _trial_of(pending: PendingTrial, **found: Any) -> Trial:
    case = pending.case
    return Trial(
        case=case.id,
        trial=pending.number,
        question=case.question,
        scenario=case.scenario,
        weight=case.weight,
        should_escalate=case.should_escalate,
        recorded=pending.recorded,
        exchange=pending.exchange,
        strays=pending.strays,
        later_turns=tuple(pending.later_turns),
        cut_short=pending.cut_short,
        **found,
    )


def _fingerprints(trace: Trace, id_key: str | None) -> dict[str, str]:
    """A hash of each document's text, under `source:id`. One with no id goes under its hash."""
    found = {}
    for document in (*trace.documents, *trace.given):
        if document.text is None:
            continue
        digest = hashlib.sha256(document.text.encode(errors="replace")).hexdigest()[:16]
        name = document.id or (id_key and document.metadata.get(id_key)) or digest
        found[f"{document.source}:{name}" if document.source else str(name)] = digest
    return found
