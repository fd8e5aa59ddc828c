"""One row a trace for lists and searches, filled apart from the writing of spans.

To have every row built again from its spans, a migration sets `stale` on all traces.
"""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

from sqlalchemy import Row, Select, exists, select, true

from whichlayer_collector._dialects import assemble
from whichlayer_collector._otlp import Feedback
from whichlayer_collector._span import Span
from whichlayer_collector._store.database import Database
from whichlayer_collector._store.live import LiveScore
from whichlayer_collector._store.portions import read_in_portions
from whichlayer_collector._store.score_search import (
    FoundScores,
    ScoreSearch,
    ThumbSearch,
    newest_scores,
    newest_thumbs,
    scores_of,
)
from whichlayer_collector._store.search import (
    EVERYTHING,
    NAME_LENGTH,
    SEVERAL_AGENTS,
    Search,
    digests_of,
    matching,
    matching_any_call,
    searched_text,
    within_range,
)
from whichlayer_collector._store.tables import summaries, tags, traces
from whichlayer_collector._store.trigrams import narrowed
from whichlayer_collector._store.writing import lock_traces
from whichlayer_collector._trace import Trace

# Small enough that a writer of spans never waits long behind one transaction.
_BATCH = 200

_log = logging.getLogger("whichlayer")


@dataclass(frozen=True, slots=True, kw_only=True)
class TraceSummary:
    """Of the first agent in a trace, where it has several. The span count is of all of it."""

    trace_id: str
    name: str
    question: str | None
    answer: str | None
    ending: str
    start_ns: int
    seconds: float | None
    tags: Mapping[str, str]
    span_count: int
    arrived_ns: int
    """When its last span or log record was stored."""

    @property
    def place(self) -> tuple[int, str]:
        """Where it stands in every list."""
        return self.start_ns, self.trace_id


_FIELDS = [field.name for field in fields(TraceSummary)]
_COLUMNS = [summaries.c[name] for name in _FIELDS]


class SummaryStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def refresh(self) -> int:
        """Summarise the traces that gained spans since their last summary; return how many."""
        return sum(self.refresh_in_steps(_BATCH))

    def refresh_in_steps(self, size: int) -> Iterator[int]:
        """The same, yielding after at most `size` traces, with no transaction open."""
        stale = select(traces).where(traces.c.stale == true()).order_by(traces.c.key).limit(size)
        after = 0
        while True:
            with self._database.reading() as connection:
                rows = connection.execute(stale.where(traces.c.key > after)).all()
            if not rows:
                return
            by_key = {row.key: row for row in rows}
            # Through `map`, no portion is kept in memory while the caller has its turn.
            portions = read_in_portions(self._database, list(by_key))
            yield from map(partial(self._summarise, by_key), portions)
            after = rows[-1].key

    def newest(
        self, limit: int, search: Search = EVERYTHING, after: tuple[int, str] | None = None
    ) -> list[TraceSummary]:
        """The matching traces that started last, as of the last refresh.

        For the next page, give the last one's `place` as `after`.
        """
        found = {}
        with self._database.reading() as connection:
            for query in matching_any_call(search, after):
                query = narrowed(connection, query.with_only_columns(*_COLUMNS), search.words)
                for row in connection.execute(query.limit(limit)):
                    found[row.start_ns, row.trace_id] = TraceSummary(**row._asdict())
        return [found[place] for place in sorted(found, reverse=True)[:limit]]

    def places(self, limit: int, search: Search) -> list[tuple[int, str]]:
        """The starts and ids of the traces that started last."""
        query = matching(search).with_only_columns(summaries.c.start_ns, summaries.c.trace_id)
        with self._database.reading() as connection:
            return [(start_ns, id) for start_ns, id in connection.execute(query.limit(limit))]

    def of(self, trace_ids: Collection[str]) -> list[TraceSummary]:
        query = select(*_COLUMNS).where(summaries.c.trace_key.in_(_keys(trace_ids)))
        with self._database.reading() as connection:
            return [TraceSummary(**row._asdict()) for row in connection.execute(query)]

    def with_several_agents(self, trace_ids: Collection[str]) -> set[str]:
        # Asked of each trace, since a search by the digest would read all that have it.
        marked = exists().where(tags.c.trace_key == traces.c.key, tags.c.digest == SEVERAL_AGENTS)
        query = select(traces.c.trace_id, marked).where(traces.c.trace_id.in_(trace_ids))
        with self._database.reading() as connection:
            return {id for id, has_several in connection.execute(query) if has_several}

    def newest_scores(
        self,
        limit: int,
        wanted: ScoreSearch,
        search: Search = EVERYTHING,
        after: tuple[int, str, str] | None = None,
    ) -> FoundScores:
        """The monitor's matching scores of the matching traces."""
        with self._database.reading() as connection:
            return newest_scores(connection, limit, wanted, search, after)

    def newest_thumbs(
        self,
        limit: int,
        thumbs: ThumbSearch,
        wanted: ScoreSearch | None = None,
        search: Search = EVERYTHING,
        after: tuple[int, str] | None = None,
    ) -> tuple[list[Feedback], tuple[int, str] | None]:
        """The matching feedback of the matching traces, and where the search stopped short."""
        with self._database.reading() as connection:
            return newest_thumbs(connection, limit, thumbs, wanted, search, after)

    def scores_of(self, trace_ids: Collection[str]) -> list[LiveScore]:
        """The monitor's scores of these traces, without their checks."""
        with self._database.reading() as connection:
            return scores_of(connection, trace_ids)

    def all(self, search: Search = EVERYTHING) -> Iterator[TraceSummary]:
        """Every match, newest first. No connection is held between pages."""
        after = None
        while page := self.newest(_BATCH, search, after):
            yield from page
            after = page[-1].place

    def _summarise(self, rows: Mapping[int, Row[Any]], portion: Mapping[int, list[Span]]) -> int:
        # The row was read before the spans, so a trace that has grown since then stays stale.
        return self._write(
            {
                key: _row(spans, rows[key].span_count, rows[key].arrived_ns)
                for key, spans in portion.items()
                if spans  # Unless it has just been pruned.
            }
        )

    def _write(self, by_key: Mapping[int, Mapping[str, Any]]) -> int:
        with self._database.writing() as connection:
            held = lock_traces(connection, list(by_key))
            # A trace that has grown since it was read stays stale, for the next refresh.
            keys = [row.key for row in held if row.arrived_ns == by_key[row.key]["arrived_ns"]]
            if not keys:
                return 0
            rows: list[dict[str, Any]] = [{**by_key[key], "trace_key": key} for key in keys]
            tagged = [dict(row, digest=digest) for row in rows for digest in row["digests"]]
            for table, new in (summaries, rows), (tags, tagged):
                connection.execute(table.delete().where(table.c.trace_key.in_(keys)))
                if new:
                    connection.execute(table.insert(), new)
            connection.execute(traces.update().where(traces.c.key.in_(keys)), {"stale": False})
        return len(keys)


def _keys(trace_ids: Collection[str]) -> Select[Any]:
    return select(traces.c.key).where(traces.c.trace_id.in_(trace_ids))


def _row(spans: Sequence[Span], span_count: int, arrived_ns: int) -> dict[str, Any]:
    calls = _calls(spans)
    trace = calls[0]
    start_ns = min((span.start_ns for span in spans if span.start_ns), default=arrived_ns)
    return {
        "trace_id": spans[0].trace_id,
        "name": trace.name[:NAME_LENGTH],
        "question": trace.question,
        "answer": trace.answer,
        "ending": trace.ending.value,
        "start_ns": within_range(start_ns),
        "seconds": trace.seconds,
        "tags": dict(trace.tags),
        "span_count": span_count,
        "arrived_ns": arrived_ns,
        "folded": "\n".join(map(searched_text, calls)),
        "digests": digests_of(calls),
    }


def _calls(spans: Sequence[Span]) -> list[Trace]:
    try:
        return sorted(assemble(spans, priced=False), key=lambda call: call.start_ns) or [Trace()]
    except Exception:
        # Otherwise one odd trace would keep all later ones out of every list.
        _log.exception("the trace %s cannot be read, and is listed by name only", spans[0].trace_id)
        return [Trace(name=spans[0].name)]
