"""From a batch of trace ids to their scores. It writes nothing but the count of judged traces."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter

from whichlayer_collector import Trace
from whichlayer_collector._dialects import assemble
from whichlayer_collector._store import LiveScore, Packed, Scored, Store
from whichlayer_evaluators._live.monitor.deadline import each_in_time
from whichlayer_evaluators._live.monitor.sampling import in_sample, reasons_to_review
from whichlayer_evaluators._live.monitor.score import live_checks, score_live, unscorable
from whichlayer_evaluators._live.monitor.sessions import EarlierTurns
from whichlayer_evaluators._live.monitor.traffic import TRIAL, why_left_out
from whichlayer_evaluators._live.topics import Topics
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._scoring.judges.client import JudgeClient, JudgeStopped
from whichlayer_evaluators._settings import Settings

_JUDGES_REST_NS = 600 * 10**9

_log = logging.getLogger("whichlayer")

_Traffic = tuple[list[Trace], list[str]]


class BatchScorer:
    def __init__(self, store: Store, settings: Settings, topics: Topics | None = None) -> None:
        self._store = store
        self._settings = settings
        self._hints = settings.hints
        self._topics = topics
        self._sessions = EarlierTurns(store, self._hints)
        self._offline = Scorer(settings.model_copy(update={"judges": ()}))
        wanted = settings.judges and settings.monitor.judge_share
        self._judged = Scorer(settings) if wanted and settings.monitor.judge_daily_cap else None
        self._judges_back_ns: int | None = None
        self.checks = live_checks(self._judged or self._offline)

    def __call__(self, trace_ids: Sequence[str], now_ns: int) -> list[Scored]:
        """One for each trace that the store still has."""
        monitor = self._settings.monitor
        batch = self._store.backlog.read(trace_ids)
        self._sessions.new_batch()
        read = each_in_time(self._traffic, batch, monitor.timeout)
        # A turn is checked against those before it, whatever order they arrived in.
        order = sorted(range(len(batch)), key=lambda at: _start_of(read[at]))
        done = each_in_time(
            lambda at: self._score(batch[at], read[at], now_ns), order, monitor.timeout
        )
        results = [result for _, result in sorted(zip(order, done, strict=True), key=itemgetter(0))]
        scored = [
            self._failed(packed, result) if isinstance(result, BaseException) else result
            for packed, result in zip(batch, results, strict=True)
        ]
        self._judge_sample(batch, scored, now_ns)
        return [
            replace(each, queued=reasons_to_review(each.scores, monitor.review_share))
            for each in scored
        ]

    def _traffic(self, packed: Packed) -> _Traffic:
        """What is to be scored, and why the rest is not."""
        if packed.is_trial:
            return [], [TRIAL]
        spans = packed.spans()
        traces, left_out = [], []
        for trace in assemble(spans, self._hints):
            if why := why_left_out(trace, spans):
                left_out.append(why)
            else:
                traces.append(
                    trace if trace.start_ns else replace(trace, start_ns=packed.arrived_ns)
                )
        return traces, left_out

    def _score(self, packed: Packed, read: _Traffic | BaseException, now_ns: int) -> Scored:
        if isinstance(read, BaseException):
            raise read
        traces, left_out = read
        patience_ns = packed.arrived_ns + int(self._settings.monitor.wait_for_spans * 1e9)
        if now_ns < patience_ns and any(trace.gap for trace in traces):
            return Scored(packed.trace_id, wait_until_ns=patience_ns)
        scores = []
        for trace in traces:
            turn = self._sessions.with_earlier_turns(trace)
            scores.append(score_live(turn, self._offline, self._topic(trace)))
            self._sessions.scored(trace, scores[-1])
        return Scored(packed.trace_id, tuple(scores), left_out=tuple(left_out))

    def _topic(self, trace: Trace, judge: JudgeClient | None = None) -> str | None:
        if not self._topics:
            return None
        tagged = self._topics.named(trace.tags.get("scenario"))
        return tagged or self._topics.sort(trace.question, trace.history, judge)

    def _failed(self, packed: Packed, error: BaseException) -> Scored:
        reason = f"it could not be scored: {type(error).__name__}: {error}"
        _log.warning("trace %s: %s", packed.trace_id, reason)
        # Where a check was at fault, the trace still has a time and a conversation.
        (read,) = each_in_time(self._traffic, [packed], self._settings.monitor.timeout)
        checks = live_checks(self._offline)
        bare = Trace(id=packed.trace_id, start_ns=packed.arrived_ns)
        traces = [bare] if isinstance(read, BaseException) else read[0]
        return Scored(packed.trace_id, tuple(unscorable(t, checks, reason) for t in traces))

    def _judge_sample(self, batch: Sequence[Packed], scored: list[Scored], now_ns: int) -> None:
        """Where the judges have stopped, or the day's cap is reached, the offline score stands."""
        monitor = self._settings.monitor
        if self._judges_back_ns is not None and now_ns >= self._judges_back_ns:
            self._judged, self._judges_back_ns = Scorer(self._settings), None
        if (scorer := self._judged) is None:
            return
        sample = [
            index
            for index, each in enumerate(scored)
            if any(score.escalated is not None for score in each.scores)
            and in_sample("judge", each.trace_id, monitor.judge_share)
        ]

        def again(trace: Trace, offline: LiveScore) -> LiveScore:
            if trace.gap or self._judged is None:
                return offline
            if not self._store.live.take_judging_turn(now_ns, monitor.judge_daily_cap):
                return offline
            try:
                turn = self._sessions.with_earlier_turns(trace, judged=True)
                judged = score_live(turn, scorer, self._topic(trace, scorer.judges[0]))
            except JudgeStopped as stop:
                self._rest_judges(stop, now_ns)
                return offline
            # A judge that broke must not hide a failure that was found without it.
            return offline if judged.failed is None and offline.failed else judged

        def judge(index: int) -> tuple[LiveScore, ...]:
            traces, _ = self._traffic(batch[index])
            return tuple(map(again, traces, scored[index].scores))

        results = each_in_time(judge, sample, monitor.timeout, self._settings.judging.concurrency)
        for index, result in zip(sample, results, strict=True):
            if isinstance(result, BaseException):
                _log.warning("trace %s keeps its offline score: %s", scored[index].trace_id, result)
            else:
                scored[index] = replace(scored[index], scores=result)
        if results and all(isinstance(result, TimeoutError) for result in results):
            for each in scorer.judges:
                each.halt()
            self._rest_judges("they do not answer in time.", now_ns)

    def _rest_judges(self, why: object, now_ns: int) -> None:
        if self._judged is None:
            return
        self._judged = None
        # Judges that were opened afresh would have the whole of max_cost to spend again.
        for_good = self._settings.judging.max_cost is not None
        self._judges_back_ns = None if for_good else now_ns + _JUDGES_REST_NS
        until = "until the monitor is started again" if for_good else "for ten minutes"
        _log.warning("scoring without the judges %s: %s", until, why)


def _start_of(read: _Traffic | BaseException) -> int:
    return 0 if isinstance(read, BaseException) else min((t.start_ns for t in read[0]), default=0)
