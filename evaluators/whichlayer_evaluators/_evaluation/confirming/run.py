"""Making the replays that a run's failures call for, and keeping what they show."""

from asyncio import AbstractEventLoop
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice

from whichlayer import Document
from whichlayer_evaluators._agents.replay import Replayer, ReplayRequest
from whichlayer_evaluators._agents.users import Users
from whichlayer_evaluators._cases import read_corpus
from whichlayer_evaluators._evaluation.agent import Agent, load_agent
from whichlayer_evaluators._evaluation.confirming.decision import Conclusion
from whichlayer_evaluators._evaluation.confirming.failed_trial import FailedTrial
from whichlayer_evaluators._evaluation.confirming.texts import Texts
from whichlayer_evaluators._evaluation.finishing import revise_totals
from whichlayer_evaluators._evaluation.overrides import with_corpus, with_judges
from whichlayer_evaluators._evaluation.writer import replace_trial
from whichlayer_evaluators._model import Case, InputError, Proof, Status, Trial
from whichlayer_evaluators._runs import (
    Run,
    cases_of,
    given_grades,
    stored_trace,
    true_case,
    true_cases,
    true_values,
)
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._scoring.checks import Check
from whichlayer_evaluators._scoring.conversations import as_graded
from whichlayer_evaluators._scoring.diagnosis import Findings
from whichlayer_evaluators._scoring.judges.client import JudgeStopped
from whichlayer_evaluators._settings import Settings

_LEAST_AT_ONCE = 8


def confirm_run(
    run: Run,
    agent: Agent | None,
    *,
    checks: Iterable[Check] = (),
    loop: AbstractEventLoop | None = None,
    on_trial: Callable[[Trial], object] | None = None,
) -> Run:
    """Test the cause of every failure. With no agent, each is marked as not replayable."""
    settings = _settings_of(run)
    if (cap := settings.judging.max_cost) is not None:
        spent = sum(usage.cost or 0 for usage in run.summary.judges)
        settings = with_judges(settings, max_cost=max(0.0, cap - spent))
    failures = (
        (case, trial)
        for case in (cases_of(run) if agent is None else true_cases(run))
        for trial in list(run.trials(case.id))
        if _has_failed(trial)
    )
    return _confirm(run, agent, failures, settings, checks, loop, on_trial)


def confirm_trial(run: Run, case: Case, trial: Trial, corpus: str | None) -> Run:
    """Test one trial's cause, with the agent that the run recorded, as its code is now."""
    details = run._details
    if not _has_failed(trial):
        raise InputError(
            f"trial {trial.trial} of case '{case.id}' is {trial.bucket}, so there is no failure"
            " to confirm. Leave out --confirm."
        )
    if details.kind == "python":
        raise InputError(
            f"run '{run.name}' was made in Python, so its agent cannot be loaded here."
            " Pass confirm=True to evaluate()."
        )
    if details.kind != "target" or details.settings.endpoint(details.target):
        raise InputError(
            f"run '{run.name}' did not call its agent in this process, so nothing can be replayed."
            " Make one with `whichlayer run file.py:function --confirm`."
        )
    settings = with_corpus(_settings_of(run), corpus, confirm=False)
    agent = load_agent(details.target, details.target_folder)
    return _confirm(run, agent, [(true_case(run, case), trial)], settings)


def _has_failed(trial: Trial) -> bool:
    """One that passed without its evidence counts, since a correction can bring that back."""
    lost = (trial.checks[name].status is Status.FAIL for name in ("recall", "context"))
    return trial.cause is not None and (not trial.passed or any(lost))


def _settings_of(run: Run) -> Settings:
    return run._details.settings.model_copy(update={"root": run._details.settings_folder})


def _corpus(settings: Settings) -> Sequence[Document]:
    return read_corpus(settings.root / settings.corpus) if settings.corpus else ()


def _confirm(
    run: Run,
    agent: Agent | None,
    failures: Iterable[tuple[Case, Trial]],
    settings: Settings,
    checks: Iterable[Check] = (),
    loop: AbstractEventLoop | None = None,
    on_trial: Callable[[Trial], object] | None = None,
) -> Run:
    def keep(trial: Trial) -> None:
        replace_trial(run, trial)
        if on_trial is not None:
            on_trial(trial)

    def subjects() -> Iterator[FailedTrial]:
        for case, trial in failures:
            if trace := stored_trace(run._store, trial, case, settings.hints):
                layers = dict(run._details.layers)
                found = Findings(
                    as_graded(trace, case), case, trial.checks, layers, settings.id_key
                )
                yield FailedTrial(trial, found, texts)
            elif trial.proof is None:
                keep(_unreplayable(trial, "its trace is no longer in the store"))

    try:
        if agent is None:
            for _, trial in failures:
                keep(_unreplayable(trial, "the layers of an HTTP target cannot be corrected"))
        else:
            grades = given_grades(run._store, settings, cases_of(run))
            texts, scorer = Texts(run, _corpus(settings)), Scorer(settings, checks, grades=grades)
            users = Users(settings, scorer.judges)
            users.prepare(cases_of(run), recorded=True)
            with Replayer(agent, run, loop=loop, users=users, values=true_values(run)) as replayer:
                for trial in _tested(subjects(), replayer, scorer):
                    keep(trial)
    finally:
        # Also after Ctrl-C: the totals must agree with the trials that were saved.
        revised = revise_totals(run)
    return revised


def _unreplayable(trial: Trial, reason: str) -> Trial:
    proof = Proof(suspected=trial.cause or "unknown", reason=reason, gap="not replayable")
    return replace(trial, proof=proof)


def _tested(subjects: Iterator[FailedTrial], replayer: Replayer, scorer: Scorer) -> Iterator[Trial]:
    """A few trials at a time, one replay each a round, so the cap leaves few half tested."""
    settings = scorer.settings
    left = settings.max_replays
    stop = f"max_replays = {left:,} was reached"
    width = max(_LEAST_AT_ONCE, 2 * settings.concurrency)
    waiting: list[FailedTrial] = []
    while waiting := [*waiting, *islice(subjects, width - len(waiting))]:
        asked: dict[ReplayRequest, FailedTrial] = {}
        for subject in waiting:
            step = subject.next_step()
            if isinstance(step, Conclusion):
                yield subject.concluded(step)
            elif left:
                left -= 1
                asked[step] = subject
            else:
                yield subject.concluded(subject.stopped(stop))
        try:
            with closing(replayer.replay(asked)) as replays:
                for replay in replays:
                    asked[replay.request].record(replay, scorer)
        except JudgeStopped as stopped:
            left, stop = 0, f"the judge stopped: {stopped}"
        waiting = list(asked.values())
