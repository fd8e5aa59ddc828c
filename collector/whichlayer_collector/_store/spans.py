"""Reading a trace's fragments back."""

from collections.abc import Iterable, Sequence

import zstandard
from sqlalchemy import Connection, select

from whichlayer_collector._otlp import decode_spans
from whichlayer_collector._span import Span
from whichlayer_collector._store.tables import fragments, traces


def read_fragments(connection: Connection, trace_ids: Sequence[str]) -> dict[str, list[bytes]]:
    """What arrived of each of these traces that the store has, in order and still compressed."""
    found: dict[str, list[bytes]] = {}
    for trace_id, data in connection.execute(
        select(traces.c.trace_id, fragments.c.data)
        .join_from(traces, fragments, fragments.c.trace_key == traces.c.key)
        .where(traces.c.trace_id.in_(trace_ids))
        .order_by(fragments.c.key)
    ):
        found.setdefault(trace_id, []).append(data)
    return found


def request_of(packed: Iterable[bytes]) -> bytes:
    """A trace's fragments as one serialised request, which is what they are end to end."""
    return b"".join(map(zstandard.decompress, packed))


def read_spans(connection: Connection, trace_ids: Sequence[str]) -> dict[str, list[Span]]:
    """The spans of each of these traces that has any, in order of arrival."""
    found = read_fragments(connection, trace_ids)
    return {id: spans for id in found if (spans := decode_spans(request_of(found[id])))}
