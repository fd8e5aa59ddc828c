"""Reasons to think that what the agent did in a conversation was wrong."""

from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from whichlayer_collector import Trace
from whichlayer_evaluators._model import Trial, shortened

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

_BAD_LABELS = {"correctness": ("wrong", "partial"), "faithfulness": ("unsupported",)}
_LONGEST_REASON = 500


class Complaint(NamedTuple):
    trace_id: str
    comment: str = ""
    """In the user's words. A thumb may come with none."""


def complaints(store: "Store", trace_ids: Collection[str]) -> list[Complaint]:
    """The thumbs down that users gave these traces."""
    given = store.feedback.of(down := store.queue.among(trace_ids, "thumbs_down"))
    return [Complaint(id, (given[id].comment or "") if id in given else "") for id in down]


def doubts_about(store: "Store", trace: Trace, trial: Trial | None = None) -> list[str]:
    """Each is a sentence. With any, the agent's own doings are no guide to the labels."""
    turns = trace.turns or (trace,)
    numbers = {turn.id: number for number, turn in enumerate(turns, 1) if turn.id}

    def where(trace_id: str) -> str:
        return f"turn {numbers[trace_id]}" if trace.turns else "the answer"

    found = [
        f"The user gave {where(each.trace_id)} a thumb down{_because(each.comment)}"
        for each in complaints(store, numbers)
    ]
    found += (
        f"{label.reviewer} labelled {where(label.trace_id or '')} {label.value}"
        + _because(label.note)
        for kind, bad in _BAD_LABELS.items()
        for label in store.labels.about(kind, trace_ids=numbers)
        if label.value in bad
    )
    if trial is not None:
        return [*found, *([f"The trial failed{_because(trial.reason)}"] * (trial.passed is False))]
    if trace.ending._is_failure:
        return [*found, f"The agent crashed{_because(trace.error or '')}"]
    for turn in turns:
        found += (
            f"The monitor failed {where(turn.id)}{_because(score.reason)}"
            for score in store.live.of(turn.id)
            if score.failed and score.span_id == turn.span_id
        )
    return found


def _because(reason: str) -> str:
    return f": {shortened(reason, _LONGEST_REASON)}" if reason else "."
