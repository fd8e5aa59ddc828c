"""Testing a rule on each case, or each scenario, apart."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from whichlayer_evaluators._decisions.gates.blame import layer_to_fix
from whichlayer_evaluators._decisions.gates.records import Finding, State
from whichlayer_evaluators._model import Rule, counted, listed, shortened
from whichlayer_evaluators._runs.scorecards import TrialScores
from whichlayer_evaluators._runs.scores import Scores


class Group(NamedTuple):
    """How one case or scenario did."""

    met: bool | None
    tally: str = ""
    some_missed: bool = False
    """Whether a trial of it, taken alone, misses the rule."""


def group_of(rule: Rule, trial: TrialScores) -> str:
    return trial.case if rule.each == "case" else trial.scenario or "(none)"


def apply_to_each(
    rule: Rule,
    scores: Scores,
    trials: Sequence[TrialScores],
    test: Callable[[Sequence[TrialScores]], Group | None],
) -> Finding:
    """`test` gives None for a case or scenario that the metric does not apply to."""
    groups: defaultdict[str, list[TrialScores]] = defaultdict(list)
    for trial in trials:
        groups[group_of(rule, trial)].append(trial)
    if rule.each == "scenario" and not scores.scenarios:
        return Finding(rule.text, State.CANNOT_TELL, "no case has a scenario")
    failed: dict[str, str] = {}
    unsettled, flaky, met = [], [], 0
    for name, own in groups.items():
        if (found := test(own)) is None:
            continue
        if found.met is None or len(own) < rule.trials:
            unsettled.append(name)
        elif not found.met:
            failed[name] = found.tally
        else:
            met += 1
            if rule.each == "case" and found.some_missed:
                flaky.append(name)
    total = counted(met + len(failed) + len(unsettled), str(rule.each))
    finding = Finding(rule.text, State.PASSED, f"met in {total}", flaky=tuple(flaky))
    if failed:
        named = ", ".join(f"'{shortened(name, 60)}' ({failed[name]})" for name in list(failed)[:3])
        others = f" and {len(failed) - 3:,} more" if len(failed) > 3 else ""
        detail = f"missed in {len(failed):,} of {total}: {named}{others}"
        layer = layer_to_fix(rule, scores, [trial for name in failed for trial in groups[name]])
        return replace(
            finding, state=State.FAILED, detail=detail, layer=layer, failed=tuple(failed)
        )
    if unsettled:
        detail = f"too few scored trials in {len(unsettled):,} of {total}: {listed(unsettled)}"
        if any(len(groups[name]) < rule.trials for name in unsettled):
            detail += f". Run with --trials {rule.trials}"
        return replace(finding, state=State.CANNOT_TELL, detail=detail)
    return finding
