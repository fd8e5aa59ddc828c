"""Deleting old traces, but none that a run, a label or a reviewer uses."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, exists, false, or_, select, tuple_

from whichlayer_collector._store.database import Database
from whichlayer_collector._store.feedback_writing import delete_feedback
from whichlayer_collector._store.live_counts import drop_empty_counts, replace_live
from whichlayer_collector._store.search import Search, matching, within_range
from whichlayer_collector._store.tables import (
    alert_deliveries,
    alert_notices,
    fragments,
    labels,
    logs,
    review_queue,
    spans,
    summaries,
    tags,
    traces,
    trials,
    turns,
)

# Small enough that a writer of spans never waits long behind one transaction.
_BATCH = 500
_USED = or_(
    *(exists().where(user.c.trace_id == traces.c.trace_id) for user in (trials, turns, labels)),
    # The monitor queues a share of all traffic, which must not outlive the retention.
    exists().where(review_queue.c.trace_id == traces.c.trace_id, review_queue.c.why == "picked"),
)


@dataclass(slots=True)
class Pruned:
    traces: int = 0
    spans: int = 0
    spared: int = 0
    """Traces that would have gone, but that a run, a label or a reviewer uses."""
    notices: int = 0


def prune(database: Database, before_ns: int | None, keep: int, dry_run: bool) -> Pruned:
    """Reads the summaries, so a trace that gained a span since its summary stays."""
    place = summaries.c.start_ns, summaries.c.trace_id
    old = matching(Search(until_ns=before_ns)).with_only_columns(*place, summaries.c.trace_key)
    old = old.limit(_BATCH)
    pruned = Pruned()
    last: Any = None
    if keep:
        with database.reading() as connection:
            last = connection.execute(matching(Search()).offset(keep - 1).limit(1)).first()
        if last is None:
            return pruned
        before_ns = last.start_ns if before_ns is None else min(before_ns, last.start_ns)
    pruned.notices = _prune_notices(database, before_ns, dry_run)
    if not dry_run:
        _prune_traces_without_spans(database, before_ns)
    while True:
        page = old if last is None else old.where(tuple_(*place) < (last.start_ns, last.trace_id))
        with database.reading() as connection:
            rows = connection.execute(page).all()
        if not rows:
            return pruned
        last = rows[-1]
        with database.reading() if dry_run else database.writing() as connection:
            if not dry_run:
                _keep_writers_out(connection)
            found = connection.execute(
                select(traces.c.key, traces.c.span_count, _USED.label("used")).where(
                    traces.c.key.in_([row.trace_key for row in rows]), traces.c.stale == false()
                )
            ).all()
            unused = [row for row in found if not row.used]
            if not dry_run:
                _delete(connection, [row.key for row in unused])
        pruned.traces += len(unused)
        pruned.spans += sum(row.span_count for row in unused)
        pruned.spared += len(found) - len(unused)


def _keep_writers_out(connection: Connection) -> None:
    """Else a trace could go between a writer's finding it and adding to it."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(
            "LOCK TABLE traces, trials, turns, labels, review_queue IN EXCLUSIVE MODE"
        )


def _prune_traces_without_spans(database: Database, before_ns: int | None) -> None:
    """A trace whose spans never came has no start, so the time of its last arrival counts."""
    old = select(traces.c.key).where(traces.c.span_count == 0)
    if before_ns is not None:
        old = old.where(traces.c.arrived_ns < within_range(before_ns))
    with database.reading() as connection:
        keys = connection.scalars(old).all()
    for start in range(0, len(keys), _BATCH):
        with database.writing() as connection:
            _keep_writers_out(connection)
            still = old.where(traces.c.key.in_(keys[start : start + _BATCH]))
            _delete(connection, connection.scalars(still).all())


def _prune_notices(database: Database, before_ns: int | None, dry_run: bool) -> int:
    """An alert's notice quotes users' questions, so it must not outlive their traces."""
    waiting = exists().where(alert_deliveries.c.notice == alert_notices.c.key)
    with database.reading() as connection:
        old = [
            key
            for key, notice in connection.execute(select(alert_notices).where(~waiting))
            if before_ns is None
            or datetime.fromisoformat(notice["at"]).timestamp() < before_ns / 1e9
        ]
    for start in () if dry_run else range(0, len(old), _BATCH):
        with database.writing() as connection:
            chosen = alert_notices.c.key.in_(old[start : start + _BATCH])
            connection.execute(alert_notices.delete().where(chosen, ~waiting))
    return len(old)


def _delete(connection: Connection, keys: Sequence[int]) -> None:
    ids = select(traces.c.trace_id).where(traces.c.key.in_(keys))
    connection.execute(review_queue.delete().where(review_queue.c.trace_id.in_(ids)))
    replace_live(connection, keys, ())
    delete_feedback(connection, keys)
    drop_empty_counts(connection)
    for table in spans, logs, fragments, summaries, tags:
        connection.execute(table.delete().where(table.c.trace_key.in_(keys)))
    connection.execute(traces.delete().where(traces.c.key.in_(keys)))
