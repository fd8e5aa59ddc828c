"""The queues of stored traces."""

import re
from typing import TYPE_CHECKING

from whichlayer_collector import Trace
from whichlayer_evaluators._curation.labelling.queues import (
    MOST_ITEMS,
    LabelTarget,
    Queue,
    ReviewItem,
)
from whichlayer_evaluators._curation.suggesting import agents_in, complaints
from whichlayer_evaluators._model import Bucket, Case, InputError, Trial, shortened
from whichlayer_evaluators._runs import Item
from whichlayer_evaluators._scoring.checks import Faithfulness
from whichlayer_evaluators._scoring.verifier import offline_verifier
from whichlayer_evaluators._settings import Settings

if TYPE_CHECKING:
    from whichlayer_collector._store import Label, Store, Why

TRACE_CHECKS = ("faithfulness", "correctness")
_KEY = re.compile("([0-9a-f]{32})(?:-([1-9][0-9]{0,5}))?")


class TraceQueue(Queue):
    """The newest traces that wait for one reason. An item's `trial` is an agent call, from 0.

    A trace's later calls are items once they are opened or labelled.
    """

    def __init__(
        self, store: "Store", why: "Why", check: str | None, settings: Settings, opened: str = ""
    ) -> None:
        self.store, self.why, self.settings = store, why, settings
        self.check = check or ("correctness" if why == "thumbs_down" else "faithfulness")
        if self.check not in TRACE_CHECKS:
            raise InputError(f"a trace is labelled for {' or '.join(TRACE_CHECKS)}.")
        self._calls = {each.trace_id: {0} for each in reversed(store.queue.newest(why, MOST_ITEMS))}
        if (key := _KEY.fullmatch(opened)) and store.queue.among([key[1]], why):
            self._calls.setdefault(key[1], {0})
            if key[2] and agents_in(store, key[1], settings.hints)[int(key[2]) :]:
                self._calls[key[1]].add(int(key[2]))
        for item, _ in self.labels(self.check):
            self._calls[item.case].add(item.trial)
        items = (Item(id, call) for id, calls in self._calls.items() for call in sorted(calls))
        self.items = {_key(item.case, item.trial): item for item in items}
        self.population = store.queue.count(why)

    def shown(self, item: Item) -> ReviewItem:
        calls = agents_in(self.store, item.case, self.settings.hints)
        trace = calls[item.trial] if calls[item.trial :] else None
        question, history = (trace.question or "", trace.history) if trace else ("", ())
        return ReviewItem(
            target=LabelTarget(item.case, trial=item.trial or None),
            case=Case(id="", question=question, history=history),
            answer=trace.answer if trace else None,
            trace=trace,
            complaints=complaints(self.store, [item.case]) if self.why == "thumbs_down" else (),
            calls=[_key(item.case, call) for call in range(len(calls))] if calls[1:] else (),
        )

    def scored(self, item: Item) -> Trial:
        """By the offline verifier alone: opening a page must cost no call to a judge."""
        shown = self.shown(item)
        checks = {}
        if shown.trace is not None and self.check == Faithfulness.name:
            verifier = offline_verifier(self.settings)
            checks[self.check] = Faithfulness(verifier)(shown.trace, shown.case)
        return Trial(
            case=item.case,
            trial=item.trial,
            question=shown.case.question,
            trace_id=item.case,
            answer=shown.answer,
            checks=checks,
            bucket=Bucket.UNGRADED,
        )

    def labels(self, kind: str) -> list[tuple[Item, "Label"]]:
        return [
            (Item(label.trace_id, label.trial or 0), label)
            for label in self.store.labels.about(kind, trace_ids=self._calls)
            if label.trace_id and label.run_id is None
        ]


def find_agent(
    store: "Store", trace_id: str, span_id: str | None, settings: Settings
) -> tuple[int, Trace]:
    """The agent call with this span, or else the trace's first, and its place among them."""
    calls = agents_in(store, trace_id.strip(), settings.hints)
    for place, call in enumerate(calls):
        if not span_id or call.span_id == span_id.lower():
            return place, call
    if calls:
        raise InputError(f"the trace has no agent call '{shortened(span_id or '')}'.")
    raise InputError(f"the store has no trace '{shortened(trace_id)}'. It may have been pruned.")


def pick(store: "Store", trace_id: str, span_id: str | None, settings: Settings) -> str:
    """Queue a stored trace as picked, and return the key of this agent call there."""
    place, trace = find_agent(store, trace_id, span_id, settings)
    store.queue.add(trace.id, "picked", trace.tags.get("session"))
    return _key(trace.id, place)


def _key(trace_id: str, call: int) -> str:
    return f"{trace_id}-{call}" if call else trace_id
