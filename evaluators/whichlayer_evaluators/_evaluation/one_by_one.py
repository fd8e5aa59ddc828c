"""Scoring trials in this process, and saving each as soon as it is scored."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

from whichlayer_evaluators._evaluation.options import Progress
from whichlayer_evaluators._evaluation.plan import PendingTrial, SourceStopped
from whichlayer_evaluators._evaluation.trial_scoring import TrialScorer
from whichlayer_evaluators._evaluation.writer import save_trial
from whichlayer_evaluators._runs import Run
from whichlayer_evaluators._scoring import Scorer


def score_one_by_one(
    trials: Iterable[PendingTrial], run: Run, scorer: Scorer, on_saved: Callable[[Progress], None]
) -> None:
    """With judges, several trials are scored at once, each in a thread that waits for them."""
    score, saving = TrialScorer(run, scorer), threading.Lock()

    def score_and_save(pending: PendingTrial) -> None:
        scored = score(pending)
        with saving:
            save_trial(run, scored, pending.spans)
            on_saved(Progress.of([scored.trial]))

    if not scorer.judges:
        for pending in trials:
            score_and_save(pending)
        return
    with closing(_ScoringThreads(scorer.settings.judging.concurrency)) as threads:
        try:
            for pending in trials:
                threads.start(partial(score_and_save, pending))
        except SourceStopped:
            threads.wait()
            raise
        else:
            threads.wait()
        finally:
            for judge in scorer.judges:
                judge.halt()


class _ScoringThreads:
    """Holds no queue, so a slow judge holds the agent back and little is ever unsaved."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._threads = ThreadPoolExecutor(width, thread_name_prefix="whichlayer-scoring")
        self._changed = threading.Condition()
        self._running = 0
        self._failure: BaseException | None = None

    def start(self, work: Callable[[], None]) -> None:
        """Wait for a free thread. Raises what any earlier work raised."""
        self._wait_for_at_most(self._width - 1)
        with self._changed:
            self._running += 1
        self._threads.submit(self._do, work)

    def wait(self) -> None:
        self._wait_for_at_most(0)

    def close(self) -> None:
        self._threads.shutdown()

    def _wait_for_at_most(self, count: int) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._failure is not None or self._running <= count)
            if self._failure is not None:
                raise self._failure

    def _do(self, work: Callable[[], None]) -> None:
        failure = None
        try:
            work()
        except BaseException as error:
            failure = error
        with self._changed:
            self._running -= 1
            self._failure = self._failure or failure
            self._changed.notify_all()
