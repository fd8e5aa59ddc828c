"""Reading users' feedback. A window holds the thumbs that were given in it, on any trace."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, select, true, tuple_

from whichlayer_collector._otlp import Feedback
from whichlayer_collector._store.database import Database
from whichlayer_collector._store.live_counts import read_counts
from whichlayer_collector._store.search import within_range
from whichlayer_collector._store.tables import feedback, thumb_counts, traces

_PAGE = 500

THUMB_PLACE = feedback.c.given_ns, feedback.c.trace_id
FEEDBACK = select(*(feedback.c[name] for name in Feedback._fields))


class ThumbCount(NamedTuple):
    """How many traces were given one thumb in one period."""

    period: int
    thumb: str
    traces: int


class FeedbackStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, trace_ids: Collection[str]) -> dict[str, Feedback]:
        """By trace id, for a few thousand at a time. A trace need not have arrived."""
        keys = select(traces.c.key).where(traces.c.trace_id.in_(list(trace_ids)))
        found = self._read(FEEDBACK.where(feedback.c.trace_key.in_(keys)))
        return {each.trace_id: each for each in found}

    def pages(self, since_ns: int, until_ns: int) -> Iterator[list[Feedback]]:
        """Oldest first. No connection is held between pages."""
        query = FEEDBACK.order_by(*THUMB_PLACE).limit(_PAGE)
        page = self._read(query.where(*given_in(since_ns, until_ns)))
        while page:
            yield page
            later = tuple_(*THUMB_PLACE) > (page[-1].given_ns, page[-1].trace_id)
            page = self._read(query.where(*given_in(None, until_ns), later))

    def newest(self, thumb: str, limit: int, since_ns: int, until_ns: int) -> list[Feedback]:
        query = FEEDBACK.where(feedback.c.thumb == thumb, *given_in(since_ns, until_ns))
        return self._read(query.order_by(*(each.desc() for each in THUMB_PLACE)).limit(limit))

    def counts(self, first: int, steps: int, step_ns: int) -> list[ThumbCount]:
        """Of the same periods as `LiveStore.counts`."""
        with self._database.reading() as connection:
            found = read_counts(connection, thumb_counts, first, steps, step_ns)
        return list(map(ThumbCount._make, found))

    def _read(self, query: Select[Any]) -> list[Feedback]:
        with self._database.reading() as connection:
            return list(map(Feedback._make, connection.execute(query)))


def given_in(since_ns: int | None, until_ns: int | None) -> Iterator[ColumnElement[bool]]:
    """The tests for feedback of this window whose trace has arrived."""
    yield feedback.c.has_spans == true()
    if since_ns is not None:
        yield feedback.c.given_ns >= within_range(since_ns)
    if until_ns is not None:
        yield feedback.c.given_ns < within_range(until_ns)
