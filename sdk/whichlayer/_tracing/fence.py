"""Keeping a replay's rule on the threads that outlive it."""

import threading
from functools import cache, wraps

from whichlayer._tracing.process_state import state


def fence_other_threads() -> None:
    """Older threads too: a pool that was there before may hold a job from the replay."""
    _follow_new_threads()
    free = threading.current_thread(), threading.main_thread()
    state.fenced.update(thread for thread in threading.enumerate() if thread not in free)


@cache
def _follow_new_threads() -> None:
    """A thread does not know which one started it, and Python 3.11 has no hook that tells."""
    start = threading.Thread.start

    @wraps(start)
    def start_fenced_alike(thread: threading.Thread) -> None:
        if threading.current_thread() in state.fenced:
            state.fenced.add(thread)
        start(thread)

    threading.Thread.start = start_fenced_alike  # type: ignore[assignment]
