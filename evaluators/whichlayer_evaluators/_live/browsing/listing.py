"""A page of agent calls, newest first."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from whichlayer_collector import Ending, Trace
from whichlayer_collector._dialects import assemble
from whichlayer_collector._store import (
    LiveScore,
    ScoreSearch,
    Search,
    Store,
    ThumbSearch,
    TraceSummary,
)
from whichlayer_evaluators._live.browsing.calls import ScoredCall, calls_in, with_feedback
from whichlayer_evaluators._live.browsing.filters import Filters
from whichlayer_evaluators._model import InputError

_CALLS_A_TRACE = 3
# Only a trace with several agent calls is read from its spans, and a page reads this many.
_MOST_SPANS = 5000
_ID = re.compile("[0-9a-f]{8,32}")
_PLACE = re.compile(r"([0-9]{1,19})-([0-9a-f]{32})(?:-([0-9a-f]{0,16}))?")

_Place = tuple[int, str, str]


class CallList(NamedTuple):
    calls: list[ScoredCall]
    """Their traces may have no steps."""
    older: str | None
    """Give it as `after` for the next page."""
    looked_back_to: int | None = None
    """Where the search stopped at this time with the page not full, and may go on."""


def find_calls(store: Store, filters: Filters, after: str, size: int) -> CallList:
    """Of `size` traces, or with a filter on the monitor's scores, `size` calls."""
    search, scores, thumbs = filters
    if thumbs is not None:
        found = _by_thumbs(store, search, scores, thumbs, _place(after), size)
    elif scores is not None:
        found = _by_scores(store, search, scores, _place(after), size)
    else:
        found = _by_summaries(store, search, _place(after), size)
    return found._replace(calls=with_feedback(store, found.calls))


def known_checks(store: Store) -> list[str]:
    """The names of those that the monitor ran last."""
    return [name for score in store.live.newest(1) for name in score.checks]


def _by_summaries(store: Store, search: Search, after: _Place | None, size: int) -> CallList:
    searches = [search, *_as_an_id(search)]
    every = (s for each in searches for s in store.summaries.newest(size + 1, each, _two(after)))
    found = [each for _, each in sorted({s.place: s for s in every}.items(), reverse=True)]
    page = found[:size]
    scores = store.summaries.scores_of([each.trace_id for each in page])
    calls = []
    for own in _calls_by_trace(store, page, scores).values():
        fitting = [call for call in own if search.fits(call.trace)] or own
        chosen = sorted(fitting, key=lambda call: not call.failed)[:_CALLS_A_TRACE]
        calls += sorted(chosen, key=lambda call: -call.number)
    return CallList(calls, "{}-{}".format(*page[-1].place) if found[size:] else None)


def _by_scores(
    store: Store, search: Search, wanted: ScoreSearch, after: _Place | None, size: int
) -> CallList:
    search = _by_id_if_known(store, search)
    found, stopped_at = store.summaries.newest_scores(size + 1, wanted, search, after)
    page = found[:size]
    known = _calls_by_trace(store, store.summaries.of({score.trace_id for score in page}), page)
    calls = []
    for score in page:
        own = known.get(score.trace_id, [])
        call = next((each for each in own if each.score is score), None) or _of_score(score)
        if call.count == 1 or search.fits(call.trace):
            calls.append(call)
    last = (page[-1].start_ns, page[-1].trace_id, page[-1].span_id) if found[size:] else stopped_at
    older = "{}-{}-{}".format(*last) if last else None
    return CallList(calls, older, stopped_at[0] if stopped_at else None)


def _by_thumbs(
    store: Store,
    search: Search,
    wanted: ScoreSearch | None,
    thumbs: ThumbSearch,
    after: _Place | None,
    size: int,
) -> CallList:
    """The last to be rated come first. A trace has one thumb, and so one row."""
    search = _by_id_if_known(store, search)
    found, stopped_at = store.summaries.newest_thumbs(size + 1, thumbs, wanted, search, _two(after))
    ids = [each.trace_id for each in found[:size]]
    known = _calls_by_trace(store, store.summaries.of(ids), store.summaries.scores_of(ids))
    calls = [
        max(known[id], key=lambda call: (call.failed, call.trace.start_ns))
        if known.get(id)
        else ScoredCall(Trace(id=id), None)
        for id in ids
    ]
    last = (found[size - 1].given_ns, ids[-1]) if found[size:] else stopped_at
    older = "{}-{}".format(*last) if last else None
    return CallList(calls, older, stopped_at[0] if stopped_at else None)


def _by_id_if_known(store: Store, search: Search) -> Search:
    return next((each for each in _as_an_id(search) if store.summaries.newest(1, each)), search)


def _calls_by_trace(
    store: Store, summaries: Sequence[TraceSummary], scores: Sequence[LiveScore]
) -> Mapping[str, list[ScoredCall]]:
    several = store.summaries.with_several_agents([each.trace_id for each in summaries])
    chosen, room = [], _MOST_SPANS
    for each in summaries:
        if each.trace_id in several and each.span_count <= room:
            chosen.append(each.trace_id)
            room -= each.span_count
    spans = store.spans_of(chosen) if chosen else {}
    calls = {}
    for each in summaries:
        own = [score for score in scores if score.trace_id == each.trace_id]
        if each.trace_id in spans:
            calls[each.trace_id] = calls_in(assemble(spans[each.trace_id], priced=False), own)
        elif each.trace_id in several or not all(_is_of(score, each) for score in own):
            # The summary is of the first call alone, and a score says what its own was asked.
            calls[each.trace_id] = list(map(_of_score, own)) or [ScoredCall(_trace(each), None)]
        else:
            calls[each.trace_id] = calls_in([_trace(each)], own)
    return calls


def _is_of(score: LiveScore, summary: TraceSummary) -> bool:
    """An earlier release's summary does not say whether its trace has several calls."""
    return (summary.question or "").startswith(score.question or "")


def _trace(summary: TraceSummary) -> Trace:
    return Trace(
        id=summary.trace_id,
        name=summary.name,
        question=summary.question,
        answer=summary.answer,
        ending=Ending(summary.ending),
        start_ns=summary.start_ns,
        seconds=summary.seconds,
        tags=summary.tags,
        span_count=summary.span_count,
    )


def _of_score(score: LiveScore) -> ScoredCall:
    trace = Trace(
        id=score.trace_id,
        span_id=score.span_id,
        question=score.question,
        ending=Ending.ERROR if score.crashed else Ending.OK,
        start_ns=score.start_ns,
        seconds=score.seconds,
        tags={"session": score.conversation} if score.conversation else {},
    )
    return ScoredCall(trace, score)


def _as_an_id(search: Search) -> list[Search]:
    """The same search with its one word as the start of a trace id, if it can be that."""
    word = " ".join(search.words).lower()
    return [replace(search, words=(), id=word)] if _ID.fullmatch(word) else []


def _two(place: _Place | None) -> tuple[int, str] | None:
    return place[:2] if place else None


def _place(after: str) -> _Place | None:
    if not after:
        return None
    if not (found := _PLACE.fullmatch(after)) or int(found[1]) >= 2**63:
        raise InputError("This link to older traces is damaged. Start again from Traces.")
    return int(found[1]), found[2], found[3] or ""
