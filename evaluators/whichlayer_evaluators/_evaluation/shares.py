"""Scoring recorded trials a share at a time, by the same code here and on a cluster."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from whichlayer_evaluators._evaluation.cluster import Cluster, in_shares
from whichlayer_evaluators._evaluation.writer import OnTrial, RunWriter, record_of
from whichlayer_evaluators._model import InputError, Trial
from whichlayer_evaluators._runs import Run, find_run
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._scoring.grades import Grades
from whichlayer_evaluators._settings import Settings

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

T = TypeVar("T")
ScoreShare = Callable[[Run, Sequence[T], RunWriter], None]
"""Adds a trial to the writer for each item. Workers import it by its name."""
_Scored = list[tuple[Trial, dict[str, str]]]

_SHARE = 100
# A judged trial takes seconds. Small shares keep all workers busy, and the progress moving.
_JUDGED_SHARE = 16


def score_in_shares(
    run: Run,
    scorer: Scorer,
    score_share: ScoreShare[T],
    planned: Iterable[T],
    on_trial: OnTrial | None,
    cluster: Cluster | None,
) -> RunWriter:
    """Workers save nothing, so a share that is scored twice is still saved once."""
    shares = in_shares(planned, _JUDGED_SHARE if scorer.judges else _SHARE)
    with BatchWriter(run, scorer, on_trial) as writer:
        if cluster is None:
            for share in shares:
                score_share(run, share, writer)
            return writer
        job = partial(_on_a_worker, run.id, scorer.settings, scorer.grades, score_share)
        try:
            with closing(cluster.map(job, shares)) as results:
                for scored in results:
                    for trial, documents in scored:
                        writer.save(trial, None, documents)
        except InputError as error:
            writer.flush()
            raise InputError(f"{error} {writer.way_on()}") from None
    return writer


class BatchWriter(RunWriter):
    """Saves many trials in a transaction. It is for those whose spans are stored already."""

    def __init__(self, run: Run, scorer: Scorer, on_trial: OnTrial | None) -> None:
        super().__init__(run, scorer, on_trial)
        self._batch = 1 if scorer.judges else _SHARE
        self._waiting: _Scored = []

    def save(self, trial: Trial, spans: bytes | None, documents: dict[str, str]) -> None:
        with self._saving:
            self._waiting.append((trial, documents))
        if len(self._waiting) >= self._batch:
            self.flush()

    def flush(self) -> None:
        with self._saving:
            batch, self._waiting = self._waiting, []
            if not batch:
                return
            records = [record_of(trial) for trial, _ in batch]
            self._store.runs.put_trials(self._run.id, records, _least(d for _, d in batch))
            self._saved([trial for trial, _ in batch])


def _least(fingerprints: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """As in the store, of two fingerprints for one document the lesser stays."""
    least: dict[str, str] = {}
    for each in fingerprints:
        for name, fingerprint in each.items():
            least[name] = min(fingerprint, least.get(name, fingerprint))
    return least


class _Gatherer(RunWriter):
    """Keeps the trials of one share. Its judges live on, for the next share."""

    def __init__(self, run: Run, scorer: Scorer) -> None:
        super().__init__(run, scorer, None)
        self.scored: _Scored = []

    def save(self, trial: Trial, spans: bytes | None, documents: dict[str, str]) -> None:
        self.scored.append((trial, documents))

    def close(self) -> None:
        if self._threads is not None:
            self._threads.close()


def _on_a_worker(
    run_id: str, settings: Settings, grades: Grades, score_share: ScoreShare[T], store: "Store"
) -> Callable[[Sequence[T]], _Scored]:
    run, scorer = find_run(store, run_id), Scorer(settings, grades=grades)
    if scorer.verifier != run._details.verifier:
        raise InputError(
            f"it has verifier {scorer.verifier}, and this command has {run._details.verifier}."
        )
    if {judge.name: judge.url for judge in scorer.judges} != run._details.judge_urls:
        raise InputError("the judges have other addresses there. Set base_url in the settings.")

    def score(share: Sequence[T]) -> _Scored:
        with closing(_Gatherer(run, scorer)) as gatherer:
            score_share(run, share, gatherer)
            gatherer.wait()
        return gatherer.scored

    return score
