"""What every queue of items to label has, and the queue of a run's sample."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from whichlayer import Document
from whichlayer_collector import Trace
from whichlayer_evaluators._curation.calibration import (
    draw_items,
    expected_of,
    lineage_of,
    named_results,
    shown_evidence,
)
from whichlayer_evaluators._curation.suggesting import Complaint
from whichlayer_evaluators._model import Case, InputError, Trial
from whichlayer_evaluators._runs import Item, Remembered, Run, story_of
from whichlayer_evaluators._settings import Settings

if TYPE_CHECKING:
    from whichlayer_collector._store import Label, Store

MOST_ITEMS = 500


class LabelTarget(NamedTuple):
    """What a row of labels says that it is about."""

    trace_id: str | None
    run_id: str | None = None
    case_id: str | None = None
    trial: int | None = None
    """With no run, which of the trace's agent calls, from 0. None is the first."""


@dataclass(frozen=True, kw_only=True)
class ReviewItem:
    """All that a person sees before labelling. It holds no verdict, so none can leak."""

    target: LabelTarget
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
    complaints: Sequence[Complaint] = ()
    """Only in the queue of thumbs down. In a random sample they would sway the label."""
    calls: Sequence[str] = ()
    """Where a trace has several agent calls, the key of each."""

    @property
    def evidence(self) -> tuple[Document, ...]:
        return shown_evidence(self.trace) if self.trace else ()


class Queue(ABC):
    store: "Store"
    check: str
    settings: Settings
    items: Mapping[str, Item]
    """In order, by a key for its address."""
    population: int

    @abstractmethod
    def shown(self, item: Item) -> ReviewItem: ...

    @abstractmethod
    def scored(self, item: Item) -> Trial:
        """What the machines made of it."""

    @abstractmethod
    def labels(self, kind: str) -> list[tuple[Item, "Label"]]:
        """Oldest first, each with what it is about, which need not be in the queue."""


class TrialQueue(Queue):
    """Items of one finished run."""

    def __init__(self, run: Run) -> None:
        if not run.finished:
            raise InputError(f"run '{run.name}' is unfinished, so its queue would keep changing.")
        self.run, self.store, self.settings = run, run._store, run._details.settings

    def shown(self, item: Item) -> ReviewItem:
        story = story_of(self.run, item.case, item.trial)
        results = named_results(story.trace) if item.document else {}
        on_evidence = self.check in ("faithfulness", "citations", "relevance")
        return ReviewItem(
            target=LabelTarget(story.trial.trace_id, self.run.id, item.case, item.trial),
            case=story.case,
            answer=story.trial.answer,
            trace=story.trace,
            turns=story.trial.turns,
            expected="" if on_evidence else expected_of(story.case, self.check, self.settings),
            result=results.get(item.document or ""),
        )

    def scored(self, item: Item) -> Trial:
        return next(trial for trial in self.run.trials(item.case) if trial.trial == item.trial)


class _Sample(NamedTuple):
    check: str
    population: int
    trace_ids: dict[Item, str | None]


_samples = Remembered[_Sample](most=32)


class RunQueue(TrialQueue):
    """The items that `calibrate --sample` draws, in its order."""

    def __init__(self, run: Run, check: str | None, size: int) -> None:
        super().__init__(run)
        if not 1 <= size <= MOST_ITEMS:
            raise InputError(f"a queue holds 1 to {MOST_ITEMS} items.")
        # New totals change no sample, since it goes by the machines' verdicts alone.
        sample = _samples.get([], lambda: self._draw(check, size), run.id, check, size)
        self.check, self.population = sample.check, sample.population
        self.items = {str(place): item for place, item in enumerate(sample.trace_ids, 1)}
        self._lineage = lineage_of(run)
        self._by_trace: dict[str, set[tuple[str, int]]] = {}
        for item, trace_id in sample.trace_ids.items():
            if trace_id:
                self._by_trace.setdefault(trace_id, set()).add((item.case, item.trial))

    def _draw(self, check: str | None, size: int) -> _Sample:
        check, items, population = draw_items(self.run, size, check=check)
        return _Sample(check, population, {item: self.scored(item).trace_id for item in items})

    def labels(self, kind: str) -> list[tuple[Item, "Label"]]:
        found = self.store.labels.about(kind, trace_ids=self._by_trace, run_ids=self._lineage)
        return [(item, label) for label in found if (item := self._item_of(label))]

    def _item_of(self, label: "Label") -> Item | None:
        document = label.document_id if self.check == "relevance" else None
        if label.run_id in self._lineage and label.case_id is not None:
            return Item(label.case_id, label.trial or 0, document)
        on_trace = self._by_trace.get(label.trace_id or "", ())
        found = [trial for trial in on_trace if label.case_id in (None, trial[0])]
        return Item(*found[0], document) if len(found) == 1 else None
