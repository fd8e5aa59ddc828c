"""Traces that an agent made elsewhere: those of an OTLP file, or those in the store."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from whichlayer_collector._dialects import MOST_TURNS, TOO_MANY_TURNS, Hints
from whichlayer_evaluators._cases import GoldenSet
from whichlayer_evaluators._evaluation.options import RunOptions
from whichlayer_evaluators._evaluation.plan import PendingTrial, Plan, Recorded
from whichlayer_evaluators._evaluation.sources.source import Source, new_details
from whichlayer_evaluators._evaluation.trace_matching import Place, match_traces
from whichlayer_evaluators._evaluation.workers import Workers
from whichlayer_evaluators._model import Case, InputError, KeptTurn
from whichlayer_evaluators._runs import trace_of_turns

if TYPE_CHECKING:
    from whichlayer_collector._store import Search, Store

STORE = "store"

_Item = tuple[Case, int, tuple[Place, ...]]


class TracesSource(Source):
    """A case's conversations are its trials, the earliest first. With none it is ungraded."""

    def __init__(self, place: str, golden: GoldenSet, search: "Search | None" = None) -> None:
        """`place` is a file, "-" for standard input, or STORE, whose traces `search` narrows."""
        self._place, self._golden, self._search = place, golden, search
        self.cases = golden.cases

    def plan(self, options: RunOptions, workers: Workers) -> Plan:
        ids, place = self._trace_ids(options.store), self._place
        found = match_traces(
            ids, self.cases, options.settings, workers, leave_out_runs=place == STORE
        )
        if not found.by_case:
            raise InputError(f"{place}: {found.why_none()}")
        details = new_details(
            self._golden,
            options.settings,
            kind="traces",
            target=place,
            searching_agents=tuple(sorted(found.searching_agents)),
            unmatched_traces=dict(found.unmatched.most_common()),
            planned_trials=sum(len(found.by_case[case.id]) or 1 for case in self.cases),
        )
        items = (
            (case, number, places)
            for case in self.cases
            for number, places in enumerate(sorted(found.by_case.pop(case.id)) or [()])
        )
        stem = Path(place).name.partition(".")[0].strip("-") or "traces"
        return Plan(stem=stem, details=details, trials=Recorded(items, _read))

    def _trace_ids(self, store: "Store") -> list[str]:
        """A file's traces are imported on the way."""
        place = self._place
        if place == STORE and self._search is None:
            # Only a search needs the summaries, which take as long to make as a pass over all.
            return list(store.trace_ids())
        if place == STORE and self._search is not None:
            store.summaries.refresh()
            return [summary.trace_id for summary in store.summaries.all(self._search)]
        try:
            with nullcontext(sys.stdin.buffer) if place == "-" else Path(place).open("rb") as file:
                return _imported(store, file, place)
        except OSError as error:
            raise InputError(
                f"cannot read {place}: {error.strerror}. Give a trace file, or --traces {STORE}."
            ) from error


def _imported(store: "Store", file: BinaryIO, name: str) -> list[str]:
    # What is unreadable may be the trace that would have failed.
    remedy = f"To score any sound part, `whichlayer import` the file and give --traces {STORE}."
    imported = store.import_file(file)
    if imported.errors:
        raise InputError(f"{name}: {imported.errors[0]}. {remedy}")
    if imported.added.rejected:
        raise InputError(f"{name}: some spans have no valid trace id or span id. {remedy}")
    return list(imported.trace_ids)


def _read(store: "Store", hints: Hints, share: Sequence[_Item]) -> Iterator[PendingTrial]:
    """Traces are read a second time, so that only a share of them is ever in memory."""
    single = store.spans_of({places[0].trace_id for _, _, places in share if len(places) == 1})
    for case, number, places in share:
        turns = [KeptTurn(trace_id=place.trace_id, span_id=place.span_id) for place in places]
        if not turns or len(turns) > MOST_TURNS:
            why = TOO_MANY_TURNS if turns else "no trace matches this case"
            yield PendingTrial(case=case, number=number, why_missing=why)
        elif trace := trace_of_turns(store, turns, case, hints, None if turns[1:] else single):
            yield PendingTrial(case=case, number=number, trace=trace, later_turns=turns[1:])
        else:
            why = "its spans are no longer in the store"
            yield PendingTrial(case=case, number=number, why_missing=why)
