"""Narrowing a golden set to some of its scenarios."""

from collections.abc import Sequence

from whichlayer_evaluators._model import Case, InputError, listed


def scenarios_of(cases: Sequence[Case]) -> tuple[str, ...]:
    return tuple(sorted({case.scenario for case in cases if case.scenario}))


def in_scenarios(cases: Sequence[Case], scenarios: Sequence[str]) -> Sequence[Case]:
    """The cases of these scenarios, or all when none is named."""
    if not scenarios:
        return cases
    known = scenarios_of(cases)
    if unknown := [name for name in scenarios if name not in known]:
        remedy = f"It has {listed(known, most=20)}." if known else "Add a scenario column to it."
        raise InputError(f"no case of the golden set has the scenario {listed(unknown)}. {remedy}")
    return [case for case in cases if case.scenario in scenarios]
