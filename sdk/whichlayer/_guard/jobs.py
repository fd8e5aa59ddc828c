"""A function that remembers whose work it is, in whichever thread or process it is called."""

from collections.abc import Callable
from typing import Any
from weakref import WeakSet

from whichlayer._guard.hooks import hook_frameworks
from whichlayer._tracing import HOST, ORIGIN, ActiveRun, Origin, run_as_row, run_from_row, state


class Work:
    """Something that a trial has set going. It is unfinished for as long as it is referred to."""

    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        unfinished.add(self)


unfinished: WeakSet[Work] = WeakSet()


class Job(Work):
    def __init__(self, function: Callable[..., Any], origin: Origin, once: bool = True) -> None:
        super().__init__(origin)
        self._function = function
        self._once = once

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        token = ORIGIN.set(self.origin)
        try:
            return self._function(*args, **kwargs)
        finally:
            ORIGIN.reset(token)
            if self._once:
                unfinished.discard(self)

    def __reduce__(self) -> tuple[Any, ...]:
        row = run_as_row(self.origin) if isinstance(self.origin, ActiveRun) else None
        return _in_another_process, (self._function, row)


def _in_another_process(function: Callable[..., Any], row: dict[str, Any] | None) -> Job:
    """That process may be older than the evaluation, and know nothing of it."""
    if row is None:
        return Job(function, HOST)
    run = run_from_row(row)
    state.evaluating, state.parent_folder = True, state.parent_folder or run.folder
    hook_frameworks()
    return Job(function, run)
