"""The monitor: claim a batch, score it, save it, and again."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from whichlayer_collector import Trace
from whichlayer_collector._store import Lease, Scored, Store, StoreError
from whichlayer_evaluators._live.monitor.sampling import reasons_to_review
from whichlayer_evaluators._live.monitor.score import unscorable
from whichlayer_evaluators._live.monitor.tally import Tally
from whichlayer_evaluators._model import InputError, counted
from whichlayer_evaluators._settings import Settings

ScoreBatch = Callable[[Sequence[str], int], Sequence[Scored]]
"""From trace ids and the time in nanoseconds. If it raises, the traces go back unscored."""
AfterRound = Callable[[int], object]
"""Is given the time in nanoseconds at which the round began."""

_LEASE_NS = 15 * 10**9
_SECONDS_BETWEEN_RENEWALS = 3
_SECONDS_BETWEEN_LOOKS = 0.5
# A batch that was lost counts as one. Then a trace has three on its own.
_MOST_ATTEMPTS = 4
_NS_BETWEEN_WARNINGS = 600 * 10**9

_log = logging.getLogger("whichlayer")


class Monitor:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        score_batch: ScoreBatch,
        after_round: Iterable[AfterRound] = (),
        *,
        batch_size: int = 200,
        clock: Callable[[], int] = time.time_ns,
    ) -> None:
        self.tally = Tally()
        self._store = store
        self._settings = settings.monitor
        self._score_batch = score_batch
        self._after_round = list(after_round)
        self._batch_size = batch_size
        self._clock = clock
        self._stopped = threading.Event()
        self._warned = 0, 0

    def stop(self) -> None:
        """End after the batch in hand. Safe from any thread."""
        self._stopped.set()

    def round(self) -> None:
        """Score the traces that have settled, then call what comes after a round."""
        self._store.take_in_files()
        now_ns = self._clock()
        self._drain(now_ns - int(self._settings.settle * 1e9))
        self._warn_of_unmeasured(now_ns)
        self._finish(now_ns)

    def _warn_of_unmeasured(self, now_ns: int) -> None:
        told, next_ns = self._warned
        last, new = self.tally.last_unmeasured, self.tally.unmeasured - told
        if last is not None and new and now_ns >= next_ns:
            self._warned = self.tally.unmeasured, now_ns + _NS_BETWEEN_WARNINGS
            count = counted(new, "trace")
            _log.warning("%s could not be measured. In %s: %s", count, last.trace_id, last.reason)

    def once(self) -> None:
        """Score all that has arrived. It waits for other monitors' claims, in case one has died."""
        self._store.take_in_files()
        now_ns = self._clock()
        self._drain(now_ns)
        while self._store.backlog.any_claimed(now_ns):
            if self._stopped.wait(_SECONDS_BETWEEN_LOOKS):
                break
            self._drain(self._clock())
        self._finish(now_ns)

    def run(self) -> None:
        """Rounds until `stop`. It outlasts a store that is away for a while."""
        told = None
        while not self._stopped.is_set():
            try:
                self.round()
                told = None
            except Exception as error:
                if told != str(error):
                    told, foreseen = str(error), isinstance(error, StoreError | InputError)
                    _log.warning("the monitor will try again: %s", told, exc_info=not foreseen)
            self._stopped.wait(self._settings.interval)

    def _drain(self, due_ns: int) -> None:
        backlog = self._store.backlog
        while not self._stopped.is_set():
            until_ns = self._clock() + _LEASE_NS
            claim = backlog.claim(self._batch_size, due_ns=due_ns, until_ns=until_ns)
            if claim is None:
                return
            with self._holding(claim):
                scored = self._score(claim)
            # A batch that cannot be saved is not handed back: its claim lapses, and counts as lost.
            self.tally.add(backlog.save(claim, scored))

    def _score(self, claim: Lease) -> Sequence[Scored]:
        if claim.attempts < _MOST_ATTEMPTS:
            return self._score_batch(list(claim.keys), self._clock())
        return given_up(self._store, list(claim.keys), "monitor", self._settings.review_share)

    @contextmanager
    def _holding(self, claim: Lease) -> Iterator[None]:
        done = threading.Event()

        def renew() -> None:
            while not done.wait(_SECONDS_BETWEEN_RENEWALS):
                with suppress(StoreError):
                    self._store.backlog.renew(claim, self._clock() + _LEASE_NS)

        threading.Thread(target=renew, name="whichlayer-claim", daemon=True).start()
        try:
            yield
        except BaseException:
            with suppress(StoreError):
                self._store.backlog.release(claim)
            raise
        finally:
            done.set()

    def _finish(self, now_ns: int) -> None:
        # A round that was cut short has left its window half scored.
        if self._stopped.is_set():
            return
        for call in self._after_round:
            try:
                call(now_ns)
            except Exception as error:
                foreseen = isinstance(error, StoreError | InputError)
                _log.warning("after scoring: %s", error, exc_info=not foreseen)


def given_up(store: Store, trace_ids: Sequence[str], who: str, review_share: float) -> list[Scored]:
    """For traces that end whatever process scores them."""
    reason = f"it could not be scored: each {who} that tried it died"
    results = []
    for packed in store.backlog.read(trace_ids):
        _log.warning("trace %s: %s", packed.trace_id, reason)
        scores = (unscorable(Trace(id=packed.trace_id, start_ns=packed.arrived_ns), (), reason),)
        results.append(Scored(packed.trace_id, scores, reasons_to_review(scores, review_share)))
    return results
