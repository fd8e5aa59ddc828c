"""Deciding whether a run may ship."""

from collections.abc import Collection, Iterator, Sequence

from whichlayer_evaluators._decisions.gates.applying import apply_rule
from whichlayer_evaluators._decisions.gates.baseline import (
    baseline_findings,
    baseline_notes,
    steep_fall,
)
from whichlayer_evaluators._decisions.gates.names import check_names
from whichlayer_evaluators._decisions.gates.records import Finding, Gate, State
from whichlayer_evaluators._decisions.gates.scopes import idle_scope_notes
from whichlayer_evaluators._decisions.gates.self_labelled import why_left_out, without_cases
from whichlayer_evaluators._decisions.gates.soundness import calibration_findings, too_many_errors
from whichlayer_evaluators._decisions.gates.standing import standing_findings
from whichlayer_evaluators._decisions.gates.usage import steep_rises
from whichlayer_evaluators._decisions.regrading import regrading
from whichlayer_evaluators._model import Bucket, Case, InputError, Rule, counted, parse_rule
from whichlayer_evaluators._runs import Run
from whichlayer_evaluators._runs.scores import Scores
from whichlayer_evaluators._settings import GateSettings


def gate(run: Run | Scores, settings: GateSettings, baseline: Scores | None = None) -> Gate:
    """A rule that cannot be read, or names what the run lacks, raises InputError."""
    scores = Scores.of(run) if isinstance(run, Run) else run
    rules = _rules(settings, baseline)
    against = baseline.name if baseline else None
    if not scores.finished or not scores.trials:
        why = f"'{scores.name}' {'has no cases' if scores.finished else 'is unfinished'}"
        return Gate(scores.name, against, (Finding("a whole run", State.CANNOT_TELL, why),))
    check_names(rules, scores.layers, scores.scenarios, set(scores.card.case.used()))
    # The verdict gives the first reason. A crash or a violation explains a missed rate, so leads.
    findings = list(standing_findings(scores, settings, rules, baseline))
    # A crash or a violation counts in every case, since it needs no label of what is right.
    left_out = scores.self_labelled_cases
    scores = without_cases(scores, left_out)
    if not scores.trials:
        findings.append(Finding("a reviewed case", State.CANNOT_TELL, why_left_out(left_out)))
        return Gate(scores.name, against, tuple(findings))
    if baseline is not None:
        baseline = without_cases(baseline, left_out)
    findings += (apply_rule(rule, scores, settings) for rule in rules)
    if baseline is not None:
        findings += baseline_findings(baseline, scores, settings)
    # A rule's range allows for every ungraded trial, but a baseline's tests leave them out.
    ranged = baseline is None
    if errors := too_many_errors(scores.card, scores.layers, settings, excuse_ungraded=ranged):
        findings.append(Finding("errors within the allowance", State.CANNOT_TELL, errors))
    if settings.min_kappa is not None:
        findings += calibration_findings(run if isinstance(run, Run) else None, settings.min_kappa)
    notes = [*(baseline_notes(baseline, scores) if baseline else ()), *_notes(scores, rules)]
    other = None if baseline is None else regrading([baseline, scores])
    caveats = [*_untested(scores), *([why_left_out(left_out)] if left_out else [])]
    if baseline is not None:
        caveats += [
            *steep_fall(baseline, scores, settings.max_drop, findings),
            *steep_rises(baseline, scores),
        ]
    base_id = (baseline.origin.id or None) if baseline else None
    return Gate(scores.name, against, tuple(findings), tuple(notes), other, tuple(caveats), base_id)


def check_gate(
    settings: GateSettings,
    baseline: Scores | None,
    checks: Collection[str],
    cases: Sequence[Case] | None = None,
    trials: int | None = None,
) -> None:
    """Before a run is paid for, refuse a gate that it could not pass. None is not known yet."""
    rules = _rules(settings, baseline)
    scenarios = None if cases is None else {case.scenario for case in cases if case.scenario}
    ids = None if cases is None else {case.id for case in cases}
    check_names(rules, checks, scenarios, ids)
    for rule in rules:
        if trials is not None and trials < rule.trials:
            raise InputError(f"the rule '{rule.text}' needs --trials {rule.trials} or more.")
    if baseline is not None and not baseline.finished:
        raise InputError(f"the baseline '{baseline.name}' is unfinished.")
    if baseline and ids is not None and ids.isdisjoint(trial.case for trial in baseline.trials):
        raise InputError(f"the baseline '{baseline.name}' shares no case with this golden set.")


def _rules(settings: GateSettings, baseline: Scores | None) -> list[Rule]:
    if baseline is None and not settings.rules:
        raise InputError(
            "the gate has no rules and no baseline. Give --rule 'pass_rate >= 0.8' or"
            " --baseline RUN, put them under [gate] in the settings, or mark a run with"
            " `whichlayer runs --set-baseline RUN`."
        )
    if baseline is None and (settings.margin is not None or settings.max_drop is not None):
        raise InputError("margin and max_drop limit a drop from a baseline. Give --baseline.")
    return [parse_rule(text) for text in dict.fromkeys(settings.rules)]


def _untested(scores: Scores) -> Iterator[str]:
    if scores.served:
        calls = counted(scores.served, "call")
        yield f"retrieval and tools were not tested, as a replay served {calls}"


def _notes(scores: Scores, rules: Sequence[Rule]) -> Iterator[str]:
    yield from idle_scope_notes(scores)
    metrics = {rule.metric for rule in rules}
    lucky = int(scores.card.bucket.where(lambda bucket: bucket is Bucket.LUCKY).sum())
    if lucky and "pass_rate" in metrics and metrics.isdisjoint(("clean_rate", "lucky")):
        yield (
            f"pass_rate includes {counted(lucky, 'lucky trial')}: a right answer that failed a"
            " check. Gate on clean_rate to count those as failures."
        )
    if scores.graded_by_people:
        of_all = f"{scores.graded_by_people:,} of {counted(len(scores.trials), 'trial')}"
        yield f"People graded {of_all} of this run."
    if ungraded := int((~scores.card.graded).sum()):
        yield f"Ungraded: {ungraded:,} of {counted(len(scores.trials), 'trial')}."
