"""Stopping an agent's code from outside, even where a bare `except:` swallows the first try.

Python stops a thread only through `ctypes`, and a timed-out trial cannot just be left to run. One
that loops goes on paying for model calls, keeps the locks that other trials need, and in a
notebook outlives the run. If it spins it takes turns with the others: beside four such threads a
short trial took 13 times as long, so sound trials would run out of time.
"""

import asyncio
import ctypes
import dis
import inspect
import sys
from types import FrameType
from typing import Any

from whichlayer_evaluators._agents.runner.agent_call import current_call


class Stop(asyncio.CancelledError):
    """Raised inside an agent that must stop. `except Exception` does not catch it."""


class _SentStop(Stop):
    """Python makes the instance in the thread that is stopped, the one place to trace it from."""

    def __init__(self) -> None:
        if (trial := current_call.get()) is not None:
            trial.stops += 1
            if trial.stops > 1 and (frame := inspect.currentframe()):
                stop_again_if_swallowed(frame.f_back)


def raise_in_thread(thread_id: int, error: type[BaseException]) -> None:
    """Takes effect at the thread's next Python instruction, so not during a blocking call."""
    send = ctypes.pythonapi.PyThreadState_SetAsyncExc
    send(ctypes.c_ulong(thread_id), ctypes.py_object(error))


def raise_stop_in(thread_id: int) -> None:
    raise_in_thread(thread_id, _SentStop)


def stop_again_if_swallowed(frame: FrameType | None) -> None:
    """Trace the agent's frames from this one up, and raise Stop on the line after a handler."""
    while frame is not None and not _calls_agents(frame):
        frame.f_trace = _stop_once_handled
        frame = frame.f_back
    sys.settrace(lambda *_: None)


def _calls_agents(frame: FrameType) -> bool:
    module: str = frame.f_globals.get("__name__", "")
    return module == "asyncio.events" or module.rpartition(".")[0] == __package__


def _stop_once_handled(frame: FrameType, event: str, argument: object) -> Any:
    # Not within the handler: a `finally` or a `with` must get to release its locks.
    if event == "line" and sys.exception() is None and not _may_be_unwinding(frame):
        raise Stop
    return _stop_once_handled


def _may_be_unwinding(frame: FrameType) -> bool:
    """Python reports a `with` line again on the way out, before it has called `__exit__`."""
    return any(
        each.opname in ("PUSH_EXC_INFO", "WITH_EXCEPT_START")
        and each.positions is not None
        and each.positions.lineno == frame.f_lineno
        for each in dis.get_instructions(frame.f_code)
    )
