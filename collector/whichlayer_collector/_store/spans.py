"""Writing spans exactly once, and reading them back."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import zstandard
from sqlalchemy import Connection, bindparam, select

from whichlayer_collector._otlp import Fragment, Split, decode_spans, masked_fragment
from whichlayer_collector._span import Span
from whichlayer_collector._store.database import upsert
from whichlayer_collector._store.tables import fragments, spans, traces

# Both databases limit the number of values in one statement.
_TRACES_A_STATEMENT = 5000

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Added:
    """What became of the spans of a request."""

    stored: int
    repeated: int
    """Already in the store, or twice in the request."""
    rejected: int
    """With a trace id or span id that OTLP does not allow."""


def write_spans(connection: Connection, split: Split) -> Added:
    """Store the spans that are new, with their secrets masked, in the caller's transaction.

    A writer holds a trace's row while it adds to the trace. All writers insert rows in order of
    id and then lock the others in order of key, so none of them can deadlock.
    """
    now = time.time_ns()
    created = _create_traces(connection, split.fragments, now)
    new = {key: split.fragments[trace_id] for trace_id, key in created.items()}
    if others := {id: f for id, f in split.fragments.items() if id not in created}:
        new |= _extend_traces(connection, others, now)
    span_rows = [
        (key, int.from_bytes(span_id, signed=True))
        for key, fragment in new.items()
        for span_id in fragment.spans
    ]
    if span_rows:
        compress = zstandard.ZstdCompressor().compress
        fragment_rows = [(key, compress(masked_fragment(new[key]))) for key in sorted(new)]
        _insert_pairs(connection, "spans (trace_key, span_id)", span_rows)
        _insert_pairs(connection, "fragments (trace_key, data)", fragment_rows)
    return Added(len(span_rows), split.valid - len(span_rows), split.invalid)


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
    """The spans of each of these traces that the store has, in order of arrival."""
    found = read_fragments(connection, trace_ids)
    return {trace_id: decode_spans(request_of(packed)) for trace_id, packed in found.items()}


def _insert_pairs(connection: Connection, into: str, rows: Sequence[tuple[int, object]]) -> None:
    """Straight to the driver: SQLAlchemy's work on each row costs more than SQLite's."""
    marks = "?, ?" if connection.dialect.paramstyle == "qmark" else "%s, %s"
    connection.exec_driver_sql(f"INSERT INTO {into} VALUES ({marks})", rows)


def _create_traces(
    connection: Connection, arrived: Mapping[str, Fragment], now: int
) -> dict[str, int]:
    """Add the traces that the store lacks, and return their keys."""
    if not arrived:
        return {}
    fresh = {"arrived_ns": now, "due_ns": now, "stale": True}
    rows = connection.execute(
        upsert(connection, traces)
        .on_conflict_do_nothing(index_elements=["trace_id"])
        .returning(traces.c.trace_id, traces.c.key),
        [{"trace_id": id, "span_count": len(arrived[id].spans), **fresh} for id in sorted(arrived)],
    )
    return {row.trace_id: row.key for row in rows}


def _extend_traces(
    connection: Connection, arrived: Mapping[str, Fragment], now: int
) -> dict[int, Fragment]:
    """Count the new spans of traces that the store has, and return them by the trace's key."""
    by_key: dict[int, Fragment] = {}
    for ids in _batches(list(arrived)):
        query = select(traces.c.key, traces.c.trace_id).where(traces.c.trace_id.in_(ids))
        by_key |= {row.key: arrived[row.trace_id] for row in connection.execute(query)}

    known: defaultdict[int, set[bytes]] = defaultdict(set)
    for keys in _batches(sorted(by_key)):
        lock_traces(connection, keys)
        for key, span_id in connection.execute(select(spans).where(spans.c.trace_key.in_(keys))):
            known[key].add(span_id.to_bytes(8, signed=True))

    new = {key: rest for key, f in by_key.items() if (rest := f.without(known[key])).spans}
    if new:
        connection.execute(
            traces.update()
            .where(traces.c.key == bindparam("trace"))
            .values(span_count=traces.c.span_count + bindparam("more"), arrived_ns=now, stale=True)
            # A monitor that is scoring the trace without these spans loses its claim.
            .values(due_ns=now, claim=None, attempts=0),
            [{"trace": key, "more": len(fragment.spans)} for key, fragment in new.items()],
        )
    return new


def lock_traces(connection: Connection, keys: Sequence[int]) -> dict[int, int]:
    """Hold these traces until the transaction ends, and return the span count of each."""
    rows = connection.execute(
        select(traces.c.key, traces.c.span_count)
        .where(traces.c.key.in_(keys))
        .order_by(traces.c.key)
        .with_for_update()
    )
    return {row.key: row.span_count for row in rows}


def _batches(items: list[_T]) -> list[list[_T]]:
    size = _TRACES_A_STATEMENT
    return [items[start : start + size] for start in range(0, len(items), size)]
