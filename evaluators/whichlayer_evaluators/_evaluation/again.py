"""Scoring an earlier run again."""

from collections.abc import Iterable, Iterator, Sequence

from pydantic_core import to_jsonable_python

from whichlayer._content import may_stand_for
from whichlayer_evaluators._cases import GoldenSet
from whichlayer_evaluators._evaluation.cluster import Cluster
from whichlayer_evaluators._evaluation.estimate import Estimate, Planned, estimate
from whichlayer_evaluators._evaluation.scenarios import in_scenarios, scenarios_of
from whichlayer_evaluators._evaluation.shares import score_in_shares
from whichlayer_evaluators._evaluation.starting import choose_name, create_run
from whichlayer_evaluators._evaluation.writer import OnStart, OnTrial, RunWriter
from whichlayer_evaluators._model import Case, InputError, Trial, request_of
from whichlayer_evaluators._runs import Run, cases_of, given_grades, stored_trace
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._settings import Settings


def score_again(
    old: Run,
    golden: GoldenSet | None,
    settings: Settings,
    *,
    name: str | None,
    on_start: OnStart | None = None,
    on_trial: OnTrial | None = None,
    cluster: Cluster | None = None,
) -> Run:
    """Score a run's traces as a new run, against `golden` or else the cases that it had."""
    require_finished(old)
    store = old._store
    named = choose_name(name, f"{old.name}-rescored")
    asked, cases, kept = _matched(old, golden)
    scorer = Scorer(settings, grades=given_grades(store, settings, cases))
    reused = sum(case_id in kept for case_id, _ in store.runs.done(old.id))
    # These shaped the traces, and scoring again does not change them.
    as_run = old._details.settings.model_dump(
        include={"trials", "concurrency", "timeout", "setup", "trial_setup"}
    )
    details = old._details.model_copy(
        update={
            "scored_from": old.id,
            "golden_set": golden.fingerprint if golden else old._details.golden_set,
            "golden_file": golden.file if golden else old._details.golden_file,
            "all_scenarios": scenarios_of(golden.cases) if golden else old._details.all_scenarios,
            "cases": len(cases),
            "planned_trials": reused + len(cases) - len(kept),
            "layers": tuple(scorer.layers.items()),
            "settings": settings.model_copy(update=as_run),
            "settings_folder": settings.root.resolve(),
        }
    )
    run = create_run(store, named, details, cases, scorer)
    if on_start is not None:
        on_start(run)

    def planned() -> Iterator[tuple[Case, Trial | str]]:
        for case in cases:
            if case.id in kept:
                yield from ((case, trial) for trial in old.trials(case.id))
            elif case.id in asked:
                yield case, "its question, history, inputs or follow-ups changed after the run"
            else:
                yield case, "the run never asked this case"

    writer = score_in_shares(run, scorer, _score_share, planned(), on_trial, cluster)
    return writer.finish(strays=old.summary.strays, undeclared_tools=old.summary.undeclared_tools)


def estimate_again(old: Run, golden: GoldenSet | None, settings: Settings) -> Estimate:
    require_finished(old)
    _, cases, kept = _matched(old, golden)
    planned: Iterable[Planned] = (
        (case, trace, {})
        for case in cases
        if case.id in kept
        for trial in old.trials(case.id)
        if (trace := stored_trace(old._store, trial, case, settings.hints)) is not None
    )
    return estimate(planned, settings)


def require_finished(old: Run) -> None:
    if not old.finished:
        remedy = " Finish it with `whichlayer run --resume`." if old._details.resumable else ""
        raise InputError(f"run '{old.name}' is unfinished, so it cannot be scored again.{remedy}")


def _matched(
    old: Run, golden: GoldenSet | None
) -> tuple[dict[str, Case], Sequence[Case], set[str]]:
    """The cases that the run asked, those to score, and the ids of those that are both."""
    asked = {case.id: case for case in cases_of(old)}
    cases = in_scenarios(golden.cases, old._details.scenarios) if golden else list(asked.values())
    kept = {case.id for case in cases if same_request(case, asked.get(case.id))}
    if not kept:
        raise InputError(
            f"run '{old.name}' asked none of these cases. Cases are matched by id, and must have"
            " the same question, history and inputs. Use `whichlayer run` for new questions."
        )
    return asked, cases, kept


def same_request(case: Case, asked: Case | None) -> bool:
    """Whether the agent is given the same. The labels may differ."""
    if asked is None:
        return False
    kept, given = request_of(asked), request_of(case)
    return kept == given or may_stand_for(to_jsonable_python(kept), to_jsonable_python(given))


def _score_share(run: Run, share: Sequence[tuple[Case, Trial | str]], writer: RunWriter) -> None:
    """Each case comes with an old trial, or with the reason why it has none."""
    hints = run._details.settings.hints
    for case, trial in share:
        if isinstance(trial, str):
            writer.add_missing(case, 0, trial)
        elif (trace := stored_trace(run._store, trial, case, hints)) is not None:
            writer.add_again(case, trial, trace)
        else:
            reason = trial.reason if trial.missing else "its spans are no longer in the store"
            writer.add_missing(case, trial.trial, reason, trial.exchange)
