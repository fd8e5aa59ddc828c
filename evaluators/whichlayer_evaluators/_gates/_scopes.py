"""Constraints and rubrics that tested nothing, since no case has their scenario."""

from collections.abc import Iterator
from difflib import get_close_matches

from whichlayer_evaluators._cases import scenario_key
from whichlayer_evaluators._gates._records import Finding, State
from whichlayer_evaluators._runs import Scores
from whichlayer_evaluators._wording import listed

_ALIKE = 0.8


def misspelt_scopes(scores: Scores) -> Iterator[Finding]:
    for name, near in _idle(scores).items():
        if near is not None:
            why = f"no case has the scenario {listed([name])}. Did you mean {listed([near])}?"
            yield Finding("constraints and rubrics apply", State.CANNOT_TELL, why)


def idle_scope_notes(scores: Scores) -> Iterator[str]:
    """They may be meant for another golden set, or for live traffic."""
    if idle := [name for name, near in _idle(scores).items() if near is None]:
        yield f"The constraints or rubrics for {listed(idle)} tested nothing: no case is in it."


def _idle(scores: Scores) -> dict[str, str | None]:
    """Each such scenario, with the one that was probably meant."""
    present = {scenario_key(name): name for name in scores.scenarios}
    idle = {}
    for name in _scopes(scores):
        if (key := scenario_key(name)) not in present:
            near = [] if scores.narrowed else get_close_matches(key, present, 1, _ALIKE)
            idle[name] = present[near[0]] if near else None
    return idle


def _scopes(scores: Scores) -> Iterator[str]:
    for section in map(scores.settings.get, ("constraints", "rubrics")):
        for rule in section if isinstance(section, list) else ():
            if isinstance(rule, dict) and isinstance(name := rule.get("scenario"), str):
                yield name
