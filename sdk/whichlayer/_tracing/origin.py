"""Whose work the current code is: a trial's, however long ago that ended, or the host program's."""

from contextvars import ContextVar
from threading import current_thread
from typing import Final, Literal

from whichlayer._tracing.process_state import ActiveRun, state
from whichlayer._tracing.trial import TrialTrace, current_trial

HOST: Final = "host"
"""The host program's job, in a worker process that was born under the guard."""

Origin = ActiveRun | Literal["host"]

ORIGIN: ContextVar[Origin | None] = ContextVar("whichlayer_origin", default=None)


def own_trial() -> TrialTrace | None:
    """A forked worker keeps the context of the trial that started it, and serves later ones."""
    trial = current_trial()
    if trial is not None and state.parent_folder and trial.run not in state.runs:
        return None
    return trial


def started_by() -> ActiveRun | None:
    """The run whose trial started the current work, if that run allows no writes."""
    trial = own_trial()
    if trial is not None and not trial.run.allow_writes:
        return trial.run
    origin = ORIGIN.get()
    if origin is None:
        return state.guarded_threads.get(current_thread())
    return origin if isinstance(origin, ActiveRun) else None
