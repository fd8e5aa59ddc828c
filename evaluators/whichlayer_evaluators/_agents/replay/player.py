"""Serving one replayed trial from the recordings, in the order that they were made."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from whichlayer._tracing import Invocation, SkippedRead
from whichlayer_evaluators._agents.recordings import InexactError, Recorder
from whichlayer_evaluators._agents.replay.archive import Archive, Original
from whichlayer_evaluators._agents.replay.correction import Correction, Part, Shortfall
from whichlayer_evaluators._agents.replay.corrector import Corrector


class Player:
    def __init__(
        self,
        archive: Archive,
        original: Original,
        correction: Correction | None = None,
        others: Iterable[Original] = (),
        *,
        live: bool = False,
    ) -> None:
        """`others` are further trials of the case, for the calls that `original` did not make."""
        self.trial, self.said = original.trial, original.said
        self._by_key = dict(original.by_key)
        for other in others:
            self._by_key = {**other.by_key, **self._by_key}
        self._corrector = correction and Corrector(correction, original.trace, archive)
        self._live = live
        self._asked: Counter[str] = Counter()
        self._lock = threading.Lock()

    @classmethod
    def of_case(cls, archive: Archive, case: str | None, number: int) -> "Player":
        """With no case, it has nothing to serve."""
        trials = list(archive.of_case(case, number)) if case else []
        first, *others = trials or [Original()]
        return cls(archive, first, None, others)

    @property
    def applied(self) -> frozenset[Part]:
        return frozenset(self._corrector.applied if self._corrector else ())

    @property
    def shortfall(self) -> Shortfall:
        return self._corrector.shortfall if self._corrector else Shortfall()

    def begin_turn(self, turn: int) -> None:
        if self._corrector:
            self._corrector.turn = turn

    def briefing(self, from_setup: Mapping[str, object]) -> list[dict[str, Any]]:
        return self._corrector.briefing(from_setup) if self._corrector else []

    def wanted_reads(self) -> list[SkippedRead]:
        return self._corrector.reads.wanted if self._corrector else []

    def finish_reads(self) -> str | None:
        """After a replay that was made for its `wanted_reads`: why one is missing, if one is."""
        return self._corrector.reads.finish_looking() if self._corrector else None

    def take_reads_of(self, earlier: "Player") -> None:
        assert self._corrector and earlier._corrector
        self._corrector.reads = earlier._corrector.reads
        # Those reads had their documents added as they were made.
        self._corrector.applied |= earlier.applied & {"documents"}

    def asked(self, invocation: Invocation) -> Invocation:
        return self._corrector.asked(invocation) if self._corrector else invocation

    def corrected(self, invocation: Invocation, give: Callable[[], Any]) -> Callable[[], Any]:
        return self._corrector.corrected(invocation, give) if self._corrector else give

    def recorded(self, invocation: Invocation, key: str | None) -> Callable[[], Any] | str:
        if self._live and invocation.call.step.kind == "retrieval":
            return "searches are made afresh"
        if key is None:
            return "one of its arguments is of a type that cannot be compared"
        if key not in self._by_key and isinstance(recorder := invocation.call.recorder, Recorder):
            key = recorder.key_with_secrets(invocation)
        with self._lock:
            earlier = self._asked[key]
            self._asked[key] += 1
        if not (calls := self._by_key.get(key)):
            return "the stored run recorded no call with these arguments"
        if earlier >= len(calls):
            step = invocation.call.step
            reads = step.kind == "retrieval" or step.read_only
            # A second refund, or one more try after a failure, need not go as the last one did.
            if not reads or calls[0].error is not None or len({c.outcome for c in calls}) > 1:
                return "it was called more often than was recorded"
        try:
            return calls[min(earlier, len(calls) - 1)].again()
        except InexactError as inexact:
            return str(inexact)
