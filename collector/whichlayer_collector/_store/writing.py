"""Writing spans and log records exactly once.

Log records and feedback may come before any span of their trace. Until one comes, the trace has a
row with a span count of 0, and is not listed, summarised or scored.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any

import zstandard
from sqlalchemy import Connection, Row, bindparam, select

from whichlayer_collector._otlp import LOGS, SIGNALS, SPANS, Fragment, Signal, Split, embed_logs
from whichlayer_collector._store.database import in_batches, sqlite_cursor, upsert
from whichlayer_collector._store.feedback_writing import write_feedback
from whichlayer_collector._store.tables import logs, spans, traces

_IDS = {SPANS: spans, LOGS: logs}
"""The table that says which records a trace has."""
_NEW_TRACE = ("trace_id", "span_count", "arrived_ns", "due_ns", "stale")
_CREATE_IN_SQLITE = (
    f"INSERT INTO traces ({', '.join(_NEW_TRACE)}) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
)

_Arrived = dict[Signal, dict[str, Fragment]]
_of_thread = threading.local()


@dataclass(frozen=True, slots=True)
class Added:
    """What became of the spans and log records of some requests."""

    stored: int = 0
    repeated: int = 0
    """Already in the store, or twice in the requests."""
    rejected: int = 0
    """With a trace id or span id that OTLP does not allow."""
    logs_stored: int = 0
    logs_repeated: int = 0
    logs_rejected: int = 0
    """Those that belong to no span, as most of an application's ordinary logging does."""
    feedback: int = 0
    """Users' thumbs, new or not."""

    def __add__(self, other: "Added") -> "Added":
        return Added(*map(sum, zip(astuple(self), astuple(other), strict=True)))


def write_splits(connection: Connection, splits: Sequence[Split]) -> Added:
    """Store the records that are new, in the caller's transaction.

    A writer holds a trace's row while it adds to the trace. All writers insert rows in order of
    id and then lock the others in order of key, so none of them can deadlock.
    """
    now = time.time_ns()
    new = {signal: _merged(s for s in splits if s.signal is signal) for signal in SIGNALS}
    feedback = [each for split in splits for each in split.feedback]
    trace_ids = sorted({*new[SPANS], *new[LOGS], *(each.trace_id for each in feedback)})
    keys = _create_traces(connection, trace_ids, new[SPANS], now)
    begun = []
    if others := [id for id in trace_ids if id not in keys]:
        grown = _extend_traces(connection, others, new, now)
        keys |= {row.trace_id: row.key for row in grown}
        begun = [row.trace_id for row in grown if not row.span_count]
    if feedback or begun:
        write_feedback(connection, feedback, begun, now)
    counts: list[int] = []
    for signal in SIGNALS:
        stored = _write_fragments(
            connection, signal, {keys[id]: f for id, f in new[signal].items()}
        )
        own = [split for split in splits if split.signal is signal]
        counts += stored, sum(s.valid for s in own) - stored, sum(s.invalid for s in own)
    return replace(Added(*counts), feedback=len(feedback))


def lock_traces(connection: Connection, keys: Sequence[int]) -> Sequence[Row[Any]]:
    """Hold these traces until the transaction ends, and return their rows."""
    query = select(traces).where(traces.c.key.in_(keys)).order_by(traces.c.key)
    return connection.execute(query.with_for_update()).all()


def _merged(splits: Iterable[Split]) -> dict[str, Fragment]:
    """The splits stay as they are, since a failed transaction is tried again with each alone."""
    merged: defaultdict[str, Fragment] = defaultdict(Fragment)
    for split in splits:
        for trace_id, fragment in split.fragments.items():
            records = merged[trace_id].records
            records.update((fragment.without(records) if records else fragment).records)
    return dict(merged)


def _create_traces(
    connection: Connection, trace_ids: Sequence[str], with_spans: Mapping[str, Fragment], now: int
) -> dict[str, int]:
    """Add the traces that the store lacks, and return their keys."""
    if not trace_ids:
        return {}
    counts = ((id, len(with_spans[id].records) if id in with_spans else 0) for id in trace_ids)
    rows = [(id, count, now, now if count else None, count > 0) for id, count in counts]
    if connection.dialect.name == "sqlite":
        cursor = sqlite_cursor(connection)
        cursor.executemany(_CREATE_IN_SQLITE, rows)
        # No other writer can run meanwhile, so the new rows have the highest keys.
        newest = "SELECT trace_id, key FROM traces ORDER BY key DESC LIMIT ?"
        return dict(cursor.execute(newest, (cursor.rowcount,)).fetchall())
    created = connection.execute(
        upsert(connection, traces)
        .on_conflict_do_nothing(index_elements=["trace_id"])
        .returning(traces.c.trace_id, traces.c.key),
        [dict(zip(_NEW_TRACE, row, strict=True)) for row in rows],
    )
    return {row.trace_id: row.key for row in created}


def _extend_traces(
    connection: Connection, trace_ids: list[str], new: _Arrived, now: int
) -> list[Row[Any]]:
    """Take out of `new` what these traces have, and count the rest.

    Returns the rows of those that gain something, as they were before.
    """
    keys: list[int] = []
    for ids in in_batches(trace_ids):
        keys += connection.scalars(select(traces.c.key).where(traces.c.trace_id.in_(ids)))
    grown = []
    for batch in in_batches(sorted(keys)):
        held = lock_traces(connection, batch)
        for signal in SIGNALS:
            _drop_known(connection, signal, held, new[signal])
        grown += [row for row in held if any(row.trace_id in each for each in new.values())]
    if grown:
        # A monitor that is scoring the trace without these records loses its claim.
        change = traces.update().where(traces.c.key == bindparam("trace"))
        connection.execute(
            change.values(claim=None, attempts=0),
            [_grown(row, new[SPANS].get(row.trace_id), now) for row in grown],
        )
    return grown


def _grown(row: Row[Any], more_spans: Fragment | None, now: int) -> dict[str, Any]:
    count = row.span_count + (len(more_spans.records) if more_spans else 0)
    return {
        "trace": row.key,
        "span_count": count,
        # It always rises, whatever the clock does: a summary is current while this is unchanged.
        "arrived_ns": max(now, row.arrived_ns + 1),
        "due_ns": now if count else None,
        "stale": count > 0,
    }


def _drop_known(
    connection: Connection, signal: Signal, held: Sequence[Row[Any]], new: dict[str, Fragment]
) -> None:
    trace_ids = {row.key: row.trace_id for row in held if row.trace_id in new}
    if not trace_ids:
        return
    table = _IDS[signal]
    known: defaultdict[str, set[bytes]] = defaultdict(set)
    for key, id in connection.execute(select(table).where(table.c.trace_key.in_(trace_ids))).all():
        known[trace_ids[key]].add(id.to_bytes(8, signed=True))
    for trace_id, ids in known.items():
        new[trace_id] = new[trace_id].without(ids)
        if not new[trace_id].records:
            del new[trace_id]


def _write_fragments(connection: Connection, signal: Signal, new: Mapping[int, Fragment]) -> int:
    """Returns the number of records."""
    if not new:
        return 0
    keys = sorted(new)
    ids = [(key, int.from_bytes(id, signed=True)) for key in keys for id in new[key].records]
    _insert_pairs(connection, _IDS[signal].name, ids)
    requests = (new[key].encode() for key in keys)
    packed = map(_compressor().compress, map(embed_logs, requests) if signal is LOGS else requests)
    _insert_pairs(connection, "fragments (trace_key, data)", list(zip(keys, packed, strict=True)))
    return len(ids)


def _compressor() -> zstandard.ZstdCompressor:
    """Making one costs as much as compressing a small trace, and threads cannot share one."""
    if not hasattr(_of_thread, "compressor"):
        _of_thread.compressor = zstandard.ZstdCompressor(level=1)
    compressor: zstandard.ZstdCompressor = _of_thread.compressor
    return compressor


def _insert_pairs(connection: Connection, into: str, rows: Sequence[tuple[int, object]]) -> None:
    """Straight to the driver: SQLAlchemy's work on each row costs more than the database's."""
    if connection.dialect.name == "sqlite":
        sqlite_cursor(connection).executemany(f"INSERT INTO {into} VALUES (?, ?)", rows)
    else:
        connection.exec_driver_sql(f"INSERT INTO {into} VALUES (%s, %s)", rows)
