"""Constraints and rubrics that tested nothing, since no case has their scenario."""

from collections.abc import Iterator
from difflib import get_close_matches

from whichlayer_evaluators._decisions.gates.records import Finding, State
from whichlayer_evaluators._model import listed, scenario_key
from whichlayer_evaluators._runs.scores import Scores
from whichlayer_evaluators._settings import GateSettings

_ALIKE = 0.8


def idle_scopes(scores: Scores, settings: GateSettings) -> Iterator[Finding]:
    """A constraint for an unknown scenario misses violations. A rubric counts only if misspelt."""
    if scores.narrowed and scores.all_scenarios is None:
        return
    known = {scenario_key(name): name for name in scores.all_scenarios or scores.scenarios}
    elsewhere = set(map(scenario_key, settings.other_scenarios))
    constrained = _scopes(scores, "constraints")
    for name in dict.fromkeys([*constrained, *_scopes(scores, "rubrics")]):
        if (key := scenario_key(name)) in known or key in elsewhere:
            continue
        if near := get_close_matches(key, known, 1, _ALIKE):
            remedy = f"Did you mean {listed([known[near[0]]])}?"
        elif name in constrained:
            remedy = "If it is another golden set's, list it in other_scenarios under [gate]"
        else:
            continue
        why = f"no case has the scenario {listed([name])}. {remedy}"
        yield Finding("constraints and rubrics apply", State.CANNOT_TELL, why)


def idle_scope_notes(scores: Scores) -> Iterator[str]:
    present = set(map(scenario_key, scores.scenarios))
    names = dict.fromkeys([*_scopes(scores, "constraints"), *_scopes(scores, "rubrics")])
    if idle := [name for name in names if scenario_key(name) not in present]:
        yield f"The constraints or rubrics for {listed(idle)} tested nothing: no case is in it."


def _scopes(scores: Scores, section: str) -> list[str]:
    rules = scores.settings.get(section)
    return [
        name
        for rule in (rules if isinstance(rules, list) else ())
        if isinstance(rule, dict) and isinstance(name := rule.get("scenario"), str)
    ]
