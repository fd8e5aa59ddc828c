"""Saving scored trials in the store."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from whichlayer_evaluators._evaluation.trial_scoring import ScoredTrial
from whichlayer_evaluators._model import Trial
from whichlayer_evaluators._runs import TRIAL, Run, marks_of, masked_trial, text_of

if TYPE_CHECKING:
    from whichlayer_collector._store import TrialRecord


def save_trial(run: Run, scored: ScoredTrial, spans: bytes | None) -> None:
    """With its spans. One that is saved already stays as it is."""
    run._store.runs.add_trial(run.id, _record_of(scored.trial), spans, scored.documents)


def save_share(run: Run, share: Sequence[ScoredTrial]) -> None:
    """In one transaction. A share that is saved twice, after a worker was lost, counts once."""
    # As in the store, of two fingerprints for one document the lesser stays.
    least: dict[str, str] = {}
    for scored in share:
        for name, fingerprint in scored.documents.items():
            least[name] = min(fingerprint, least.get(name, fingerprint))
    run._store.runs.put_trials(run.id, [_record_of(scored.trial) for scored in share], least)


def replace_trial(run: Run, trial: Trial) -> None:
    """`revise_totals` must follow."""
    save_share(run, [ScoredTrial(masked_trial(trial, run), {})])


def _record_of(trial: Trial) -> "TrialRecord":
    from whichlayer_collector._store import TrialRecord

    return TrialRecord(
        case_id=trial.case,
        trial=trial.trial,
        trace_id=trial.trace_id,
        bucket=str(trial.bucket),
        cause=trial.cause and str(trial.cause),
        scenario=trial.scenario,
        data=TRIAL.dump_python(trial, mode="json"),
        marks=marks_of(trial),
        text=text_of(trial),
        later_traces=tuple(
            {t.trace_id for t in trial.later_turns if t.trace_id} - {trial.trace_id}
        ),
    )
