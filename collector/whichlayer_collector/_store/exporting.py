"""Traces as OTLP again, with every field that arrived."""

from collections.abc import Iterator, Sequence

from sqlalchemy import func, select

from whichlayer_collector._otlp import encode_feedback
from whichlayer_collector._store.database import Database
from whichlayer_collector._store.feedback import FeedbackStore
from whichlayer_collector._store.spans import read_fragments, request_of
from whichlayer_collector._store.tables import traces

_PAGE = 100


def all_trace_ids(database: Database, *, fewest_spans: int) -> Iterator[str]:
    """In order of arrival. It ends even while a collector keeps adding more."""
    with database.reading() as connection:
        newest = connection.scalar(select(func.max(traces.c.key))) or 0
    query = select(traces.c.key, traces.c.trace_id).order_by(traces.c.key).limit(_PAGE)
    query = query.where(traces.c.span_count >= fewest_spans)
    after = 0
    while True:
        with database.reading() as connection:
            rows = connection.execute(query.where(traces.c.key.between(after + 1, newest))).all()
        if not rows:
            return
        yield from (row.trace_id for row in rows)
        after = rows[-1].key


def read_requests(database: Database, trace_ids: Sequence[str]) -> Iterator[bytes]:
    """One serialised request for each of these traces that the store has."""
    with database.reading() as connection:
        found = read_fragments(connection, trace_ids)
    feedback = FeedbackStore(database).of(trace_ids)
    for id in dict.fromkeys(trace_ids):
        given = encode_feedback([feedback[id]]) if id in feedback else b""
        if request := request_of(found.get(id, ())) + given:
            yield request
