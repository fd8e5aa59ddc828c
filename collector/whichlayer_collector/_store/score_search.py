"""Finding agent calls by what the monitor or their users said of them."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Text,
    and_,
    case,
    cast,
    false,
    func,
    or_,
    select,
    true,
    tuple_,
)

from whichlayer_collector._otlp import Feedback
from whichlayer_collector._store.feedback import FEEDBACK, THUMB_PLACE, given_in
from whichlayer_collector._store.live import FIELDS, LiveScore
from whichlayer_collector._store.search import EVERYTHING, Search, matching_any_call, within_range
from whichlayer_collector._store.tables import feedback, live, summaries, traces
from whichlayer_collector._store.values import to_json

# What no index answers is tested on this many scores at a time, so that no request is slow.
MOST_EXAMINED = 1000

_PLACE = live.c.start_ns, live.c.trace_id, live.c.span_id
_FIELDS = [name for name in FIELDS if name != "checks"]
_SCORES = select(*(live.c[name] for name in _FIELDS))


@dataclass(frozen=True, slots=True, kw_only=True)
class ScoreSearch:
    """A score must match all that is given."""

    outcome: Literal["failed", "passed", "unmeasured", "scored"] | None = None
    layer: str | None = None
    crashed: bool = False
    escalated: bool = False
    checks: tuple[tuple[str, str], ...] = ()
    """Each is a check's name and its status."""
    pattern: str | None = None
    among: tuple[str, ...] | None = None
    """A trace id and a span id, joined, for each of a few thousand calls in a short window."""


class ThumbSearch(NamedTuple):
    thumb: str
    since_ns: int | None = None
    until_ns: int | None = None
    """It was given before this."""


class FoundScores(NamedTuple):
    scores: list[LiveScore]
    """Newest first, and without their checks."""
    stopped_at: tuple[int, str, str] | None
    """The place of the last score that was examined, where older ones may match too."""


def newest_scores(
    connection: Connection,
    limit: int,
    wanted: ScoreSearch,
    search: Search,
    after: tuple[int, str, str] | None,
) -> FoundScores:
    """From after the score with this start, trace id and span id."""
    narrowing = _narrowest_first(wanted)
    indexed = [*narrowing[:1], *_window(search)]
    if after is not None:
        indexed.append(tuple_(*_PLACE) < after)
    query = _SCORES.where(*indexed).order_by(*(each.desc() for each in _PLACE))
    edge = None
    # Inside a CASE, a test cannot lead the database to its own, broader index.
    further = [case((test, 1), else_=0) == 1 for test in narrowing[1:]]
    further += _unindexed(wanted, search)
    if further:
        last = query.with_only_columns(*_PLACE).offset(MOST_EXAMINED - 1).limit(1)
        if wanted.among is None and (row := connection.execute(last).first()):
            edge = row.start_ns, row.trace_id, row.span_id
            further.append(tuple_(*_PLACE) >= edge)
    found = _read(connection, query.where(*further).limit(limit))
    return FoundScores(found, edge if len(found) < limit else None)


def newest_thumbs(
    connection: Connection,
    limit: int,
    thumbs: ThumbSearch,
    wanted: ScoreSearch | None,
    search: Search,
    after: tuple[int, str] | None,
) -> tuple[list[Feedback], tuple[int, str] | None]:
    """The last to be given first, and the place at which the search stopped short, if it did."""
    query = FEEDBACK.where(feedback.c.thumb == thumbs.thumb, *given_in(*thumbs[1:]))
    if after is not None:
        query = query.where(tuple_(*THUMB_PLACE) < after)
    query = query.order_by(*(each.desc() for each in THUMB_PLACE))
    further = [_matches(search, feedback.c.trace_key)] if search != EVERYTHING else []
    if wanted is not None:
        tests = *_narrowest_first(wanted), *_unindexed(wanted, EVERYTHING)
        # Counted, since with EXISTS a database may go through every score that passes the tests.
        fitting = func.max(case((and_(true(), *tests), 1), else_=0))
        own = select(fitting).where(live.c.trace_key == feedback.c.trace_key)
        further.append(own.scalar_subquery() == 1)
    edge = None
    last = query.with_only_columns(*THUMB_PLACE).offset(MOST_EXAMINED - 1).limit(1)
    if further and (row := connection.execute(last).first()):
        edge = row.given_ns, row.trace_id
        further.append(tuple_(*THUMB_PLACE) >= edge)
    found = list(map(Feedback._make, connection.execute(query.where(*further).limit(limit))))
    return found, edge if len(found) < limit else None


def scores_of(connection: Connection, trace_ids: Collection[str]) -> list[LiveScore]:
    keys = select(traces.c.key).where(traces.c.trace_id.in_(trace_ids))
    return _read(connection, _SCORES.where(live.c.trace_key.in_(keys)))


def _narrowest_first(wanted: ScoreSearch) -> list[ColumnElement[bool]]:
    """The first is read from its index. Most traces pass, so those that do need none."""
    # A trace that is blamed, or crashed, has failed.
    is_implied = wanted.outcome == "failed" and (wanted.layer or wanted.crashed)
    among = wanted.among
    tests = (
        (among is not None, (live.c.trace_id + live.c.span_id).in_(among or ())),
        (wanted.crashed, live.c.crashed == true()),
        (wanted.outcome == "unmeasured", live.c.failed.is_(None)),
        (wanted.layer is not None, live.c.layer == wanted.layer),
        (wanted.escalated, live.c.escalated == true()),
        (wanted.outcome == "failed" and not is_implied, live.c.failed == true()),
        (wanted.outcome == "passed", live.c.failed == false()),
    )
    return [test for is_wanted, test in tests if is_wanted]


def _window(search: Search) -> list[ColumnElement[bool]]:
    tests = []
    if search.since_ns is not None:
        tests.append(live.c.start_ns >= within_range(search.since_ns))
    if search.until_ns is not None:
        tests.append(live.c.start_ns < within_range(search.until_ns))
    return tests


def _unindexed(wanted: ScoreSearch, search: Search) -> list[ColumnElement[bool]]:
    # The JSON is searched as text, since a path cannot spell every name in both databases.
    tests = [
        cast(live.c.checks, Text).contains(f"{to_json(name)}:[{to_json(status)}", autoescape=True)
        for name, status in wanted.checks
    ]
    if wanted.pattern is not None:
        # LIKE would ignore case in SQLite.
        patterns = cast(live.c.patterns, Text)
        tests.append(func.replace(patterns, to_json(wanted.pattern), "") != patterns)
    if (rest := search.at_any_time()) != EVERYTHING:
        tests.append(_matches(rest, live.c.trace_key))
    return tests


def _matches(search: Search, trace_key: ColumnElement[int]) -> ColumnElement[bool]:
    own = summaries.c.trace_key == trace_key
    queries = (query.order_by(None).where(own) for query in matching_any_call(search))
    return or_(*(q.with_only_columns(summaries.c.trace_key).exists() for q in queries))


def _read(connection: Connection, query: Select[Any]) -> list[LiveScore]:
    return [LiveScore(**dict(zip(_FIELDS, row, strict=True))) for row in connection.execute(query)]
