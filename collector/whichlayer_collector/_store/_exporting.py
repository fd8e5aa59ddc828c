"""Traces as OTLP again, with every field that arrived."""

from collections.abc import Iterator, Sequence

import zstandard
from sqlalchemy import func, select

from whichlayer_collector._store._database import Database
from whichlayer_collector._store._tables import fragments, traces

_PAGE = 100


def all_trace_ids(database: Database) -> Iterator[str]:
    """In order of arrival. It ends even while a collector keeps adding more."""
    with database.reading() as connection:
        newest = connection.scalar(select(func.max(traces.c.key))) or 0
    query = select(traces.c.key, traces.c.trace_id).order_by(traces.c.key).limit(_PAGE)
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
    packed: dict[str, list[bytes]] = {id: [] for id in trace_ids}
    with database.reading() as connection:
        for trace_id, data in connection.execute(
            select(traces.c.trace_id, fragments.c.data)
            .join_from(traces, fragments, fragments.c.trace_key == traces.c.key)
            .where(traces.c.trace_id.in_(trace_ids))
            .order_by(fragments.c.key)
        ):
            packed[trace_id].append(data)
    decompress = zstandard.ZstdDecompressor().decompress
    # Requests laid end to end are one request.
    return (b"".join(map(decompress, parts)) for parts in packed.values() if parts)
