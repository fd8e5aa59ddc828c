"""Reading the spans of many traces in portions that fit in memory, however large a trace is."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import zstandard
from sqlalchemy import LargeBinary, func, select

from whichlayer_collector._otlp import abridged, decode_spans
from whichlayer_collector._span import Span
from whichlayer_collector._store.database import Database
from whichlayer_collector._store.spans import request_of
from whichlayer_collector._store.tables import fragments

# Decoded, and with the JSON in its attributes parsed, a trace can take 100 times its bytes.
_PORTION_BYTES = 4 * 2**20
_ZSTD_HEADER_BYTES = 18


def read_in_portions(database: Database, keys: Sequence[int]) -> Iterator[dict[int, list[Span]]]:
    """Spans by the trace's key. Of a trace larger than a portion, only the outermost ones.

    No connection is held between portions. A trace that was pruned meanwhile has no spans.
    """
    header = func.substr(fragments.c.data, 1, _ZSTD_HEADER_BYTES, type_=LargeBinary)
    sizes: defaultdict[int, int] = defaultdict(int)
    newest = 0
    with database.reading() as connection:
        query = select(fragments.c.key, fragments.c.trace_key, header)
        for fragment, key, start in connection.execute(
            query.where(fragments.c.trace_key.in_(keys))
        ):
            sizes[key] += zstandard.frame_content_size(start)
            newest = max(newest, fragment)
    portion: list[int] = []
    room = _PORTION_BYTES
    for key, size in sizes.items():
        if size > _PORTION_BYTES:
            yield {key: decode_spans(abridged(_one_by_one(database, key), _PORTION_BYTES))}
            continue
        if size > room:
            yield _whole(database, portion, newest)
            portion, room = [], _PORTION_BYTES
        portion.append(key)
        room -= size
    if portion:
        yield _whole(database, portion, newest)


def _whole(database: Database, keys: Sequence[int], newest: int) -> dict[int, list[Span]]:
    """Fragments after `newest` have not been measured, and are left for the next reading."""
    packed: defaultdict[int, list[bytes]] = defaultdict(list)
    with database.reading() as connection:
        for key, data in connection.execute(
            select(fragments.c.trace_key, fragments.c.data)
            .where(fragments.c.trace_key.in_(keys), fragments.c.key <= newest)
            .order_by(fragments.c.key)
        ):
            packed[key].append(data)
    return {key: decode_spans(request_of(parts)) for key, parts in packed.items()}


def _one_by_one(database: Database, key: int) -> Iterator[bytes]:
    of_trace = select(fragments.c.key).where(fragments.c.trace_key == key).order_by(fragments.c.key)
    with database.reading() as connection:
        for fragment in connection.scalars(of_trace).all():
            data = select(fragments.c.data).where(fragments.c.key == fragment)
            yield request_of(connection.scalars(data).all())
