"""Keeping in memory what took a pass over every trial to work out."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

from whichlayer_evaluators._runs.run import Run

T = TypeVar("T")


class Remembered(Generic[T]):
    """The `most` results last used. A run that is finished or totalled again has a new key."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._results: OrderedDict[Hashable, T] = OrderedDict()
        self._reading = threading.Lock()
        self._working = threading.Lock()

    def get(self, runs: Sequence[Run], work: Callable[[], T], *options: Hashable) -> T:
        if not all(run.finished for run in runs):
            return work()
        states = ((run.id, run._record.finished_at, str(run._record.totals)) for run in runs)
        key = (*states, *options)
        if (found := self._find(key)) is not None:
            return found
        # One at a time, so that reloading a slow page does not start the work again.
        with self._working:
            if (found := self._find(key)) is None:
                found = work()
                with self._reading:
                    self._results[key] = found
                    if len(self._results) > self._most:
                        self._results.popitem(last=False)
        return found

    def _find(self, key: Hashable) -> T | None:
        with self._reading:
            if key in self._results:
                self._results.move_to_end(key)
            return self._results.get(key)
