"""The one place that decides whether a decorated function or a `with` block may run."""

from collections.abc import Callable
from copy import deepcopy
from threading import current_thread
from typing import Any

from whichlayer._tracing._call import current_trial
from whichlayer._tracing._state import state
from whichlayer._tracing._step import NO_STUB, Step


class WriteBlocked(BaseException):
    """A tool declared to write was called in a run that allows no writes.

    It is no `Exception`, so that an agent's retry loop does not swallow it.
    """


def intercept(step: Step) -> Callable[..., Any] | None:
    """What to call in place of the step's own code, or None to let that run."""
    if step.kind != "tool" or step.read_only:
        return None
    trial = current_trial()
    # A thread that lost its trial could be working for any run in progress.
    runs = state.runs if trial is None else (trial.run,)
    if step.read_only is None:
        for run in runs:
            run.undeclared_tools.add(step.name)
        return None
    abandoned = trial is None and current_thread() in state.abandoned
    if not abandoned and all(run.allow_writes for run in runs):
        return None
    stub = step.stub
    if callable(stub):
        return stub  # type: ignore[no-any-return]
    if stub is not NO_STUB:
        # One trial's changes to the value must not reach the next.
        return lambda *_, **__: deepcopy(stub) if isinstance(stub, dict | list | set) else stub
    blocked = WriteBlocked(
        f"{step.name} is declared to write, so it did not run. "
        "Give its decorator a stub=, or pass --allow-writes."
    )
    if trial is not None and trial.blocked is None:
        trial.blocked = blocked
    raise blocked
