"""The writer and the summariser take turns, so that the memory of their work does not add up."""

import ctypes
import sys
import threading
import time

# Work that took less than this did not use much memory.
_HEAVY_SECONDS = 0.25
# glibc keeps what a thread frees for that thread alone, until it is asked to give it back.
_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


class TrimmingLock:
    """A lock whose holder, after heavy work, returns the memory that it freed to the system."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._began = 0.0

    def __enter__(self) -> None:
        self._lock.acquire()
        self._began = time.thread_time()

    def __exit__(self, *exception: object) -> None:
        if _trim and time.thread_time() - self._began > _HEAVY_SECONDS:
            _trim(ctypes.c_size_t(0))
        self._lock.release()
