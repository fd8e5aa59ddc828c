"""Holding a run to a baseline, case by case."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from whichlayer_evaluators._decisions.gates.large_drops import is_large
from whichlayer_evaluators._decisions.gates.records import (
    OF_SEVERAL_LAYERS,
    Finding,
    State,
    blamed_layer,
)
from whichlayer_evaluators._decisions.gates.soundness import too_many_errors, too_ungraded
from whichlayer_evaluators._decisions.pairing import only_cases, shared_cases
from whichlayer_evaluators._model import counted, exceeds, listed
from whichlayer_evaluators._model.metrics import mean_of
from whichlayer_evaluators._runs import TrialSet, trial_set
from whichlayer_evaluators._runs.scores import Scores
from whichlayer_evaluators._settings import GateSettings
from whichlayer_evaluators._statistics import Change, paired, regressions

_PRIMARY = "pass_rate"
_ENOUGH_TO_MISS = 10
_STEEP_FALL = 0.1
_MOST_UNGRADED = 0.05
_COMPARABLE = "comparable with the baseline"


def baseline_findings(base: Scores, new: Scores, settings: GateSettings) -> Iterator[Finding]:
    if base.origin.id and base.origin.id == new.origin.id:
        why = (
            "the baseline is this very run. Name an earlier one, or give --baseline to the"
            " command that makes the run"
        )
        yield Finding(_COMPARABLE, State.CANNOT_TELL, why)
        return
    shared = shared_cases([base, new])
    if not base.finished or not shared:
        why = "shares no case with this run" if base.finished else "is unfinished"
        yield Finding(_COMPARABLE, State.CANNOT_TELL, f"'{base.name}' {why}")
        return
    gone, had = len(_cases(base) - shared), len(_cases(base))
    if exceeds(gone / had, settings.max_missing):
        why = f"this run lacks {gone:,} of its {had:,} cases"
        if changed := _asked_otherwise(base, new):
            why += f", counting {len(changed):,} whose question has changed"
        why += ". If that is meant, give --max-missing"
        yield Finding(_COMPARABLE, State.CANNOT_TELL, why)
    base, whole, new = only_cases(base, shared), new, only_cases(new, shared)
    measured = [check for check in base.layers if base.values(check)]
    changes = {
        name: change
        for name in (_PRIMARY, *measured)
        if name in (_PRIMARY, *new.layers)
        and (change := paired(base.values(name), new.values(name)))
    }
    if lost := [check for check in measured if check not in changes]:
        why = f"the baseline measured {listed(lost)}, and this run does not"
        yield Finding(_COMPARABLE, State.CANNOT_TELL, why)
    for check in [name for name in measured if name in changes]:
        before, now = len(base.values(check)), changes[check].cases
        if before >= _ENOUGH_TO_MISS and now < before / 2:
            why = f"the baseline measured {check} on {before:,} cases, and this run on {now:,}"
            yield Finding(_COMPARABLE, State.CANNOT_TELL, why)
    if errors := too_many_errors(base.card, changes, settings):
        yield Finding(_COMPARABLE, State.CANNOT_TELL, f"in the baseline, {errors}")
    most = _MOST_UNGRADED if settings.max_ungraded is None else settings.max_ungraded
    ungraded = too_ungraded(whole.trials, most) or too_ungraded(new.trials, most)
    if not ungraded and (ungraded := too_ungraded(base.trials, most)):
        ungraded = f"in the baseline, {ungraded}"
    if ungraded:
        yield Finding(f"no regression in {_PRIMARY}", State.CANNOT_TELL, ungraded)
        changes.pop(_PRIMARY, None)
    for check in [name for name in changes if too_many_errors(whole.card, [name], settings)]:
        del changes[check]
    if not changes:
        yield Finding(_COMPARABLE, State.CANNOT_TELL, "nothing was scored in both runs")
        return
    if settings.max_drop is None and not _could_fail(changes):
        why = (
            f"with {counted(max(c.cases for c in changes.values()), 'case')} in common, no drop"
            " could be significant. Add cases, or give --max-drop"
        )
        yield Finding(_COMPARABLE, State.CANNOT_TELL, why)
    yield from _changes(base, new, whole, changes, settings)


def steep_fall(
    base: Scores, new: Scores, max_drop: float | None, findings: Iterable[Finding]
) -> Iterator[str]:
    """A drop that may well be chance is still worth a word beside a pass."""
    failed = (each.requirement for each in findings if each.state is State.FAILED)
    if f"no regression in {_PRIMARY}" in failed:
        return
    shared = shared_cases([base, new])
    before, now = (only_cases(run, shared).values(_PRIMARY) for run in (base, new))
    change = paired(before, now)
    if not change or exceeds(_STEEP_FALL, drop := -change.mean):
        return
    if max_drop is None:
        yield f"{_PRIMARY} fell {drop * 100:.1f} points (--max-drop would limit that)"
    elif not exceeds(drop, max_drop):
        yield f"{_PRIMARY} fell {drop * 100:.1f} points (max_drop allows {max_drop * 100:g})"


def baseline_notes(base: Scores, new: Scores) -> Iterator[str]:
    if gone := _cases(base) - _cases(new):
        yield f"This run lacks {counted(len(gone), 'baseline case')}: {listed(sorted(gone))}."
    if added := _cases(new) - _cases(base):
        yield f"The baseline lacks {counted(len(added), 'case')}: {listed(sorted(added))}."
    if changed := _asked_otherwise(base, new):
        cases = counted(len(changed), "case")
        yield f"Left out, as the question has changed: {cases} ({listed(sorted(changed))})."
    if base.golden_set != new.golden_set:
        yield "The golden set differs from the baseline's."
    prompts = new.prompt_versions
    reworded = any(prompts.get(name, was) != was for name, was in base.prompt_versions.items())
    if base.judges != new.judges or reworded:
        yield "The judges or their prompts differ from the baseline's."
    if base.graded_by_people != new.graded_by_people:
        yield f"People graded {counted(base.graded_by_people, 'trial')} of the baseline."
    if any(new.documents.get(name, mark) != mark for name, mark in base.documents.items()):
        yield "Some documents have changed since the baseline."
    if base.verdict is not None and base.verdict.state != "passed":
        yield "The baseline did not pass its own gate."


def _changes(
    base: Scores, new: Scores, whole: Scores, changes: Mapping[str, Change], settings: GateSettings
) -> Iterator[Finding]:
    """One for the pass rate, and one for each layer, which shows its worst check.

    `new` has the cases that the baseline shares, and `whole` has all.
    """
    significant = regressions(changes, primary=_PRIMARY)

    def objection(name: str) -> str | None:
        drop = -changes[name].mean
        if name in significant and exceeds(drop, settings.margin or 0):
            return "a significant drop"
        if settings.max_drop is not None and exceeds(drop, settings.max_drop):
            return f"more than the {settings.max_drop * 100:g} allowed"
        return None

    def is_in_doubt(name: str) -> bool:
        """With max_drop, the user has said how large a drop may be."""
        drop = -changes[name].mean
        if settings.max_drop is not None or not exceeds(drop, settings.margin or 0):
            return False
        scored = base.values(name).shared_with(new.values(name))
        trials = min(len(values.numbers) for values in scored)
        return is_large(drop, trials, of_a_check=name != _PRIMARY)

    groups: dict[str, list[str]] = {}
    for name in changes:
        group = name if name in OF_SEVERAL_LAYERS else str(new.layers.get(name, name))
        groups.setdefault(group, []).append(name)
    for group, names in groups.items():
        name = min(names, key=lambda n: (not objection(n), not is_in_doubt(n), changes[n].mean))
        change, why = changes[name], objection(name)
        detail = (
            f"{name} {change.mean * 100:+.1f} points ({change.low * 100:+.1f} to"
            f" {change.high * 100:+.1f}) on {counted(change.cases, 'case')}"
        )
        requirement = f"no regression in {group}"
        if why:
            layer = _grown_cause(base, new) if name == _PRIMARY else _blamed(base, new, name)
            behind = _fallen_trials(base, new, whole, name)
            yield Finding(requirement, State.FAILED, f"{detail}, {why}", layer, behind=behind)
        elif is_in_doubt(name):
            doubt = (
                "a large drop, and too few cases to tell it from chance. Add cases, or say with"
                " --max-drop how large a drop may pass"
            )
            behind = _fallen_trials(base, new, whole, name)
            yield Finding(requirement, State.CANNOT_TELL, f"{detail}, {doubt}", behind=behind)
        else:
            excuse = "within the margin" if name in significant else "not significant"
            if name not in significant and change.high < 0:
                excuse += f" among {len(changes)} tests"
            remark = f", {excuse}" if exceeds(0, change.mean) else ""
            yield Finding(requirement, State.PASSED, detail + remark)


def _fallen_cases(base: Scores, new: Scores, metric: str) -> dict[str, float]:
    """Each with the baseline's mean."""
    before, after = base.values(metric), new.values(metric)
    return {
        case: was
        for case in before.keys() & after.keys()
        if exceeds(was := mean_of(before[case]), mean_of(after[case]))
    }


def _fallen_trials(base: Scores, new: Scores, whole: Scores, name: str) -> TrialSet | None:
    """In the cases that fell, the trials that are below the baseline's mean for their case."""
    was, metric = _fallen_cases(base, new, name), new.metrics[name]
    readings = ((trial, metric.of(trial)) for trial in only_cases(new, was).trials)
    below = [t for t, r in readings if r and r.value is not None and exceeds(was[t.case], r.value)]
    return trial_set(whole.card, below, metric.check)


def _blamed(base: Scores, new: Scores, check: str) -> str:
    worse = _fallen_cases(base, new, check)
    cause = _grown_cause(only_cases(base, worse), only_cases(new, worse), failing=False)
    return blamed_layer(check, new.layers[check], cause)


def _grown_cause(base: Scores, new: Scores, *, failing: bool = True) -> str | None:
    """The cause whose share of the trials rose most. Each case counts once."""
    import numpy as np

    rise: dict[str, float] = {}
    for sign, card in (-1, base.card), (1, new.card):
        weights = sign / np.bincount(card.case.codes)[card.case.codes]
        if failing:
            weights = weights * (card.graded & ~card.passed)
        sums = np.bincount(card.cause.codes, weights, len(card.cause.values)).tolist()
        for own, total in zip(card.cause.values, sums, strict=True):
            if own and total:
                rise[str(own)] = rise.get(own, 0) + total
    cause = max(rise, key=rise.__getitem__, default=None)
    return cause if cause and rise[cause] > 0 else None


def _could_fail(changes: Mapping[str, Change]) -> bool:
    """Whether a fall from 100% to 0% in every case would be significant."""
    collapses = {name: found for name, c in changes.items() if (found := _collapse(c.cases))}
    return bool(regressions(collapses, primary=_PRIMARY))


@lru_cache(maxsize=16)
def _collapse(count: int) -> Change | None:
    cases = list(map(str, range(count)))
    return paired(dict.fromkeys(cases, (1.0,)), dict.fromkeys(cases, (0.0,)))


def _cases(scores: Scores) -> set[str]:
    return set(scores.card.case.used())


def _asked_otherwise(base: Scores, new: Scores) -> set[str]:
    return (_cases(base) & _cases(new)) - shared_cases([base, new])
