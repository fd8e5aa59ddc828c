"""Scoring a run's errors again, and keeping its other results."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from whichlayer_evaluators._evaluation.again import require_finished
from whichlayer_evaluators._evaluation.estimate import Estimate, Planned, estimate
from whichlayer_evaluators._evaluation.starting import choose_name, create_run
from whichlayer_evaluators._evaluation.writer import OnStart, OnTrial, RunWriter
from whichlayer_evaluators._model import InputError, Result, Status, Trial, listed
from whichlayer_evaluators._runs import Run, cases_of, documents_of, given_grades, stored_trace
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._settings import Settings


def score_errors(
    old: Run,
    current: Settings,
    *,
    name: str | None,
    on_start: OnStart | None = None,
    on_trial: OnTrial | None = None,
) -> Run:
    """Make a whole new run, in which only the checks that ended in an error are run."""
    settings = _settings_for(old, current)
    named = choose_name(name, f"{old.name}-rescored")
    grades = given_grades(old._store, current, cases_of(old))
    scorer = Scorer(settings, as_in=old._details.layers, grades=grades)
    if scorer.verifier != old._details.verifier:
        raise InputError(
            f"run '{old.name}' was graded by verifier {old._details.verifier}, and verifier"
            f" {scorer.verifier} would grade only a part of it. Leave out --only-errors."
        )
    if changed := set(scorer.layers.items()) ^ set(old._details.layers):
        raise InputError(
            f"the checks have changed since run '{old.name}':"
            f" {listed(sorted({name for name, _ in changed}))}. Leave out --only-errors."
        )
    details = old._details.model_copy(update={"scored_from": old.id, "settings": settings})
    run = create_run(old._store, named, details, cases_of(old), scorer)
    if on_start is not None:
        on_start(run)
    documents = documents_of(old)
    with RunWriter(run, scorer, on_trial) as writer:
        for trial, planned in _trials(old, settings):
            if planned is None:
                writer.save(replace(trial, judges=(), strays=0), None, documents)
                documents = {}
            else:
                case, trace, kept = planned
                writer.add_again(case, trial, trace, kept)
    return writer.finish(strays=old.summary.strays, undeclared_tools=old.summary.undeclared_tools)


def estimate_errors(old: Run, current: Settings) -> Estimate:
    settings = _settings_for(old, current)
    return estimate((planned for _, planned in _trials(old, settings) if planned), settings)


def _settings_for(old: Run, current: Settings) -> Settings:
    """The run's own, so that old and new results agree. Only how judges are reached may change."""
    require_finished(old)
    then = old._details.settings
    judges = current.judges or then.judges
    if {j.model for j in judges} != {j.model for j in then.judges}:
        raise InputError(
            f"run '{old.name}' had {listed(j.model for j in then.judges) or 'no judge'}, and"
            f" {listed(j.model for j in judges)} would grade only a part of it."
            " Leave out --only-errors."
        )
    limits = current.judging.model_dump(
        include={"concurrency", "max_cost", "cache"}, exclude_unset=True
    )
    return then.model_copy(
        update={
            "root": old._details.settings_folder,
            "judges": judges,
            "judging": then.judging.model_copy(update=limits),
            "prices": then.prices | current.prices,
        }
    )


def _trials(old: Run, settings: Settings) -> Iterator[tuple[Trial, Planned | None]]:
    for case in cases_of(old):
        for trial in list(old.trials(case.id)):
            kept = _without_errors(trial.checks)
            has_errors = len(kept) < len(trial.checks)
            trace = stored_trace(old._store, trial, case, settings.hints) if has_errors else None
            yield trial, (case, trace, kept) if trace else None


def _without_errors(results: Mapping[str, Result]) -> dict[str, Result]:
    return {name: each for name, each in results.items() if each.status is not Status.ERROR}
