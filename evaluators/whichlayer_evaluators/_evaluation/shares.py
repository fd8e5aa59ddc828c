"""Scoring recorded trials a share at a time. Whichever process gets one reads, scores, saves it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from whichlayer_evaluators._evaluation.options import Progress
from whichlayer_evaluators._evaluation.plan import Read, Recorded
from whichlayer_evaluators._evaluation.trial_scoring import TrialScorer
from whichlayer_evaluators._evaluation.workers import LARGEST_SHARE, LocalWorkers, Workers
from whichlayer_evaluators._evaluation.writer import save_share
from whichlayer_evaluators._model import InputError
from whichlayer_evaluators._runs import Run, find_run
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._scoring.grades import Grades
from whichlayer_evaluators._settings import Settings, load, run_masker

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

# A judged trial takes seconds. Small shares keep all workers busy, and the progress moving.
_JUDGED_SHARE = 16


class _Saved(NamedTuple):
    progress: Progress
    asked_a_judge: bool


def score_in_shares(
    trials: Recorded[Any],
    run: Run,
    scorer: Scorer,
    checks: Sequence[Any],
    workers: Workers,
    on_saved: Callable[[Progress], None],
) -> None:
    """`checks` are those that the scorer was given besides the settings'."""
    settings = scorer.settings
    if isinstance(workers, LocalWorkers):
        if _needs_one_process(scorer):
            workers.stop_sharing()
        # Copies of what this process loaded, which importing the files again might not give.
        checks = [*(load(reference, settings.root) for reference in settings.checks), *checks]
        settings = settings.model_copy(update={"checks": ()})
    job = _ScoringJob(run.id, settings, checks, scorer.grades, trials.read)
    results = workers.spread(
        job,
        trials.items,
        count=run._details.planned_trials,
        largest_share=_JUDGED_SHARE if scorer.judges else LARGEST_SHARE,
        here=_share_scorer(run, scorer, trials.read),
    )
    with closing(results):
        for saved in results:
            on_saved(saved.progress)
            if saved.asked_a_judge and isinstance(workers, LocalWorkers):
                # A user's check did, and each process would have its own limit on calls.
                workers.stop_sharing()


def _needs_one_process(scorer: Scorer) -> bool:
    settings = scorer.settings
    # A user's check may ask a judge, and processes cannot share a cap.
    is_capped = bool(scorer.own) and settings.judging.max_cost is not None
    # The model uses every core itself, and each copy of it takes much memory.
    has_model = settings.verifier.local is not False
    # Only this process knows the `redact=` of `wl.init`.
    return is_capped or has_model or run_masker().redact is not None


@dataclass(frozen=True)
class _ScoringJob:
    """What another process needs to score as this one does."""

    run_id: str
    settings: Settings
    checks: Sequence[Any]
    grades: Grades
    read: Read[Any]

    def __call__(self, store: "Store") -> Callable[[Sequence[Any]], _Saved]:
        run = find_run(store, self.run_id)
        details = run._details
        scorer = Scorer(self.settings, self.checks, as_in=details.layers, grades=self.grades)
        if scorer.verifier != details.verifier:
            raise InputError(
                f"it has verifier {scorer.verifier}, and this command has {details.verifier}."
            )
        if {judge.name: judge.url for judge in scorer.judges} != details.judge_urls:
            raise InputError("the judges have other addresses there. Set base_url in the settings.")
        return _share_scorer(run, scorer, self.read)


def _share_scorer(run: Run, scorer: Scorer, read: Read[Any]) -> Callable[[Sequence[Any]], _Saved]:
    score, hints = TrialScorer(run, scorer), scorer.settings.hints

    def score_share(items: Sequence[Any]) -> _Saved:
        pending = read(run._store, hints, items)
        if scorer.judges:
            with ThreadPoolExecutor(scorer.settings.judging.concurrency) as threads:
                scored = list(threads.map(score, pending))
        else:
            scored = list(map(score, pending))
        save_share(run, scored)
        trials = [each.trial for each in scored]
        return _Saved(Progress.of(trials), any(trial.judges for trial in trials))

    return score_share
