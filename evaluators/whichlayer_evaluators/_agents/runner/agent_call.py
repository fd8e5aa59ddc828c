"""One call of the agent, which ends exactly once, whichever thread gets there first."""

import sqlite3
import threading
import time
from collections.abc import Callable
from contextvars import ContextVar

from opentelemetry.sdk.trace import ReadableSpan

from whichlayer._export import encode
from whichlayer._runtime import Recording
from whichlayer_evaluators._settings import error_line

current_call: ContextVar["AgentCall | None"] = ContextVar("whichlayer_agent_call", default=None)


class AgentCall:
    """One turn of a trial. Most trials have no other."""

    def __init__(
        self,
        call: Callable[[], object],
        recording: Recording,
        on_end: Callable[["AgentCall"], None],
    ) -> None:
        self.call = call
        self.context = recording.context()
        self.context.run(current_call.set, self)
        self.clock_start = time.monotonic()
        """Moved on for as long as other code keeps this trial from its event loop."""
        self.cut_off = False
        """It was ended from outside, so whatever still runs for it must be stopped."""
        self.stops = 0
        """How often Stop was raised in its code from another thread."""
        self.discarded = False
        """It ended through no fault of its own, and says nothing about the agent."""
        self._recording = recording
        self._on_end = on_end
        self._ending = threading.Lock()
        self._spans: list[ReadableSpan] = []
        self._fault: Exception | None = None

    @property
    def ended(self) -> bool:
        return self._ending.locked()

    def returned(self, result: object, *, streamed: bool) -> None:
        if result is None:
            self.failed(ValueError("the agent returned None, not an answer"))
        elif streamed and not result:
            self.failed(ValueError("the agent's stream ended without yielding anything"))
        elif self._ending.acquire(blocking=False):
            self._finish(result=result, streamed=streamed)

    def failed(self, error: BaseException) -> None:
        if self._ending.acquire(blocking=False):
            self._finish(error=_with_hint(error))

    def cut(self, reason: str, *, discard: bool = False) -> None:
        if self._ending.acquire(blocking=False):
            self.discarded = discard
            self._finish(error=reason, cut_off=True)

    def spans(self) -> bytes:
        """What was recorded, as a serialised OTLP request. For a turn that has ended."""
        if self._fault is not None:
            raise self._fault
        return encode(self._spans)

    def _finish(
        self,
        *,
        result: object = None,
        streamed: bool = False,
        error: BaseException | str | None = None,
        cut_off: bool = False,
    ) -> None:
        try:
            self._spans = self._recording.finish(result=result, streamed=streamed, error=error)
        except Exception as fault:
            # Raised later by `spans`, in the thread that can report it.
            self._fault = fault
        finally:
            # Only now: the agent's unwinding must not get into the record of where it stood.
            self.cut_off = cut_off
            self._on_end(self)


def _with_hint(error: BaseException) -> BaseException:
    if not (isinstance(error, sqlite3.ProgrammingError) and "same thread" in str(error)):
        return error
    return RuntimeError(
        "the agent used a sqlite3 connection that was opened in another thread. Open it with "
        "check_same_thread=False or inside the agent, or run a plain function at concurrency 1. "
        f"{error_line(error)}"
    )
