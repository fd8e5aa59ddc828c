"""Working through a list, where any item may raise or never finish."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from whichlayer_evaluators._agents.runner import raise_in_thread

T = TypeVar("T")
R = TypeVar("R")


class _Overdue(BaseException):
    """Not an Exception, so that the check that it is raised in does not catch it."""


def each_in_time(
    work: Callable[[T], R], items: Sequence[T], seconds: float, threads: int = 1
) -> list[R | BaseException]:
    """For each item its result, what it raised, or a TimeoutError."""
    waiting = deque(enumerate(items))
    results: dict[int, R | BaseException] = {}
    busy: dict[threading.Thread, tuple[int, float]] = {}
    changed = threading.Condition()

    def worker() -> None:
        me = threading.current_thread()
        while True:
            with changed:
                if not waiting:
                    changed.notify()
                    return
                index, item = waiting.popleft()
                busy[me] = index, time.monotonic() + seconds
            result: R | BaseException
            try:
                result = work(item)
            except BaseException as error:
                result = error
            with changed:
                if busy.pop(me, None) is None:
                    return
                results[index] = result

    def quietly() -> None:
        with suppress(_Overdue):
            worker()

    def start() -> None:
        threading.Thread(target=quietly, name="whichlayer-scoring", daemon=True).start()

    with changed:
        try:
            for _ in items[:threads]:
                start()
            while len(results) < len(items):
                now = time.monotonic()
                changed.wait(min((end - now for _, end in busy.values()), default=seconds))
                for thread, (index, end) in list(busy.items()):
                    if end <= time.monotonic():
                        del busy[thread]
                        results[index] = TimeoutError(f"it took over {seconds:g} seconds")
                        # A loop that was only left behind would take up the processor for ever.
                        raise_in_thread(thread.ident or 0, _Overdue)
                        start()
        finally:
            waiting.clear()
    return [results[index] for index in range(len(items))]
