"""What there is to label: a sample of a run's trials, or stored traces."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from whichlayer import Document
from whichlayer_collector import Trace
from whichlayer_collector._dialects import assemble
from whichlayer_evaluators._curation.calibration import (
    draw_items,
    expected_of,
    lineage_of,
    named_results,
)
from whichlayer_evaluators._curation.labelling.grading import unsettled_answers
from whichlayer_evaluators._model import Bucket, Case, InputError, Trial, shortened
from whichlayer_evaluators._runs import Item, Remembered, Run, story_of
from whichlayer_evaluators._scoring.checks import Faithfulness
from whichlayer_evaluators._scoring.verifier import evidence_of, handed_off, offline_verifier
from whichlayer_evaluators._settings import Settings

if TYPE_CHECKING:
    from whichlayer_collector._store import Label, Store, Why

MOST_ITEMS = 500
TRACE_CHECKS = ("faithfulness", "correctness")


class Address(NamedTuple):
    """What a row of labels says that it is about."""

    trace_id: str | None
    run_id: str | None = None
    case_id: str | None = None
    trial: int | None = None


@dataclass(frozen=True, kw_only=True)
class Subject:
    """All that a person sees before labelling. It holds no verdict, so none can leak."""

    address: Address
    case: Case
    """For a trace, one with its question and no label."""
    answer: str | None
    """Of a conversation, the last reply."""
    trace: Trace | None
    turns: int = 1
    """Known even where the trace is no longer stored."""
    expected: str = ""
    result: Document | None = None
    """The search result, where the check is relevance."""

    @property
    def evidence(self) -> tuple[Document, ...]:
        return evidence_of(self.trace) if self.trace else ()

    @property
    def handed_off(self) -> bool:
        return self.trace is not None and handed_off(self.trace)


class Queue(ABC):
    store: "Store"
    check: str
    settings: Settings
    items: Mapping[str, Item]
    """In order, by a key that is safe in a URL."""
    population: int

    @abstractmethod
    def subject(self, item: Item) -> Subject: ...

    @abstractmethod
    def scored(self, item: Item) -> Trial:
        """What the machines made of it."""

    @abstractmethod
    def item_of(self, label: "Label") -> Item | None:
        """What a label is about, which need not be in the queue."""


class _Sample(NamedTuple):
    check: str
    population: int
    trace_ids: dict[Item, str | None]


_samples = Remembered[_Sample](most=32)


class RunQueue(Queue):
    """The items that `calibrate --sample` draws, in its order, or else the unsettled answers."""

    def __init__(self, run: Run, check: str | None, size: int, *, unsettled: bool = False) -> None:
        if not run.finished:
            raise InputError(f"run '{run.name}' is unfinished, so its sample would keep changing.")
        if not 1 <= size <= MOST_ITEMS:
            raise InputError(f"a queue holds 1 to {MOST_ITEMS} items.")
        self.run, self.store, self.settings = run, run._store, run._details.settings
        sample = _samples.get(
            [run], lambda: self._draw(check, size, unsettled), check, size, unsettled
        )
        self.check, self.population = sample.check, sample.population
        self.items = {str(place): item for place, item in enumerate(sample.trace_ids, 1)}
        self._lineage = lineage_of(run)
        self._by_trace: dict[str | None, set[tuple[str, int]]] = {}
        for item, trace_id in sample.trace_ids.items():
            self._by_trace.setdefault(trace_id, set()).add((item.case, item.trial))

    def _draw(self, check: str | None, size: int, unsettled: bool) -> _Sample:
        if not unsettled:
            check, items, population = draw_items(self.run, size, check=check)
        elif waiting := tuple(unsettled_answers(self.run).values()):
            check, items, population = "correctness", waiting[:size], len(waiting)
        else:
            raise InputError(f"run '{self.run.name}' has no answer that waits for a grade.")
        return _Sample(check, population, {item: self.scored(item).trace_id for item in items})

    def subject(self, item: Item) -> Subject:
        story = story_of(self.run, item.case, item.trial)
        results = named_results(story.trace) if item.document else {}
        on_evidence = self.check in ("faithfulness", "citations", "relevance")
        return Subject(
            address=Address(story.trial.trace_id, self.run.id, item.case, item.trial),
            case=story.case,
            answer=story.trial.answer,
            trace=story.trace,
            turns=story.trial.turns,
            expected="" if on_evidence else expected_of(story.case, self.check, self.settings),
            result=results.get(item.document or ""),
        )

    def scored(self, item: Item) -> Trial:
        return next(trial for trial in self.run.trials(item.case) if trial.trial == item.trial)

    def item_of(self, label: "Label") -> Item | None:
        document = label.document_id if self.check == "relevance" else None
        if label.run_id in self._lineage and label.case_id is not None:
            return Item(label.case_id, label.trial or 0, document)
        on_trace = self._by_trace.get(label.trace_id, ()) if label.trace_id else ()
        found = [trial for trial in on_trace if label.case_id in (None, trial[0])]
        return Item(*found[0], document) if len(found) == 1 else None


class TraceQueue(Queue):
    """The newest traces that wait for one reason. Of several agents in a trace, the first."""

    def __init__(self, store: "Store", why: "Why", check: str | None, settings: Settings) -> None:
        self.store, self.why, self.settings = store, why, settings
        self.check = check or TRACE_CHECKS[0]
        if self.check not in TRACE_CHECKS:
            raise InputError(f"a trace is labelled for {' or '.join(TRACE_CHECKS)}.")
        waiting = reversed(store.queue.newest(why, MOST_ITEMS))
        self.items = {each.trace_id: Item(each.trace_id, 0) for each in waiting}
        self.population = store.queue.counts()[why]

    def subject(self, item: Item) -> Subject:
        trace = _first_agent(self.store, item.case, self.settings)
        question, history = (trace.question or "", trace.history) if trace else ("", ())
        return Subject(
            address=Address(item.case),
            case=Case(id="", question=question, history=history),
            answer=trace.answer if trace else None,
            trace=trace,
        )

    def scored(self, item: Item) -> Trial:
        """By the offline verifier alone: opening a page must cost no call to a judge."""
        subject = self.subject(item)
        checks = {}
        if subject.trace is not None and self.check == Faithfulness.name:
            verifier = offline_verifier(self.settings)
            checks[self.check] = Faithfulness(verifier)(subject.trace, subject.case)
        return Trial(
            case=item.case,
            trial=item.trial,
            question=subject.case.question,
            trace_id=item.case,
            answer=subject.answer,
            checks=checks,
            bucket=Bucket.UNGRADED,
        )

    def item_of(self, label: "Label") -> Item | None:
        return Item(label.trace_id, 0) if label.trace_id and label.run_id is None else None


def pick(store: "Store", trace_id: str, settings: Settings) -> str:
    """Queue a stored trace as picked, and return its key there."""
    trace_id = trace_id.strip().lower()
    if (trace := _first_agent(store, trace_id, settings)) is None:
        raise InputError(f"the store has no trace '{shortened(trace_id)}'.")
    store.queue.add(trace_id, "picked", trace.tags.get("session"))
    return trace_id


def _first_agent(store: "Store", trace_id: str, settings: Settings) -> Trace | None:
    traces = assemble(store.spans(trace_id), settings.hints, priced=False)
    return min(traces, key=lambda trace: trace.start_ns, default=None)
