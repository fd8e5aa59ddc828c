"""Running a trial in the main thread, where the agent's import and its setup made their objects.

A signal stops it there, which also wakes it from a blocking call.
"""

import signal
import sys
import threading
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import Any

from whichlayer_evaluators._agents.runner.agent_call import AgentCall
from whichlayer_evaluators._agents.runner.calling import Returned, call_agent
from whichlayer_evaluators._agents.runner.stopping import Stop, stop_again_if_swallowed


class MainThread:
    def __init__(self) -> None:
        self._trial: AgentCall | None = None
        self._stops = 0
        self._interruption: BaseException | None = None

    @staticmethod
    def is_usable() -> bool:
        return (
            threading.current_thread() is threading.main_thread()
            and hasattr(signal, "pthread_kill")
            # None is a handler that was set outside Python, and could not be put back.
            and signal.getsignal(signal.SIGURG) is not None
        )

    def call(self, trial: AgentCall) -> Returned | BaseException:
        """What the agent returned or raised. Ctrl-C is raised, even if the agent swallowed it."""
        self._stops, self._interruption = 0, None
        tracer = sys.gettrace()
        # SIGURG is ignored by default, so one that comes late does no harm.
        previous = {signal.SIGURG: signal.signal(signal.SIGURG, self._on_stop)}
        outcome: Returned | BaseException
        try:
            for number in (signal.SIGINT, signal.SIGTERM):
                if callable(handler := signal.getsignal(number)):
                    previous[number] = signal.signal(number, partial(self._on_interrupt, handler))
            self._trial = trial
            outcome = trial.context.run(call_agent, trial)
        except BaseException as error:
            outcome = error
        finally:
            self._trial = None
            if self._stops > 1:
                sys.settrace(tracer)
            for number, handler in previous.items():
                signal.signal(number, handler)
        if self._interruption is not None:
            raise self._interruption
        return outcome

    def stop_if_cut_off(self) -> None:
        """For another thread to call."""
        if self._must_stop():
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGURG)

    def _must_stop(self) -> bool:
        trial = self._trial
        return trial is not None and (trial.cut_off or self._interruption is not None)

    def _on_interrupt(
        self, handler: Callable[[int, FrameType | None], Any], number: int, frame: FrameType | None
    ) -> None:
        try:
            handler(number, frame)
        except BaseException as interruption:
            self._interruption = interruption
            raise

    def _on_stop(self, number: int, frame: FrameType | None) -> None:
        if not _is_in_agent(frame) or not self._must_stop():
            return
        self._stops += 1
        if self._stops > 1:
            stop_again_if_swallowed(frame)
        raise Stop


def _is_in_agent(frame: FrameType | None) -> bool:
    while frame is not None and frame.f_code is not call_agent.__code__:
        frame = frame.f_back
    return frame is not None
