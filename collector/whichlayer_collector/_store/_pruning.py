"""Deleting old traces, but none that a run, a label or a reviewer uses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, exists, false, or_, select, tuple_

from whichlayer_collector._store._database import Database
from whichlayer_collector._store._search import Search, matching
from whichlayer_collector._store._tables import (
    fragments,
    labels,
    live,
    review_queue,
    spans,
    summaries,
    tags,
    traces,
    trials,
)

# Small enough that a writer of spans never waits long behind one transaction.
_BATCH = 500
_USED = or_(
    *(exists().where(user.c.trace_id == traces.c.trace_id) for user in (trials, labels)),
    # The monitor queues a share of all traffic, which must not outlive the retention.
    exists().where(review_queue.c.trace_id == traces.c.trace_id, review_queue.c.why == "picked"),
)


@dataclass(slots=True)
class Pruned:
    traces: int = 0
    spans: int = 0
    spared: int = 0
    """Traces that would have gone, but that a run, a label or a reviewer uses."""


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
    while True:
        page = old if last is None else old.where(tuple_(*place) < (last.start_ns, last.trace_id))
        with database.reading() as connection:
            rows = connection.execute(page).all()
        if not rows:
            return pruned
        last = rows[-1]
        with database.reading() if dry_run else database.writing() as connection:
            if not dry_run and connection.dialect.name == "postgresql":
                # Else a trace could go between a writer's finding it and adding to it.
                connection.exec_driver_sql(
                    "LOCK TABLE traces, trials, labels, review_queue IN EXCLUSIVE MODE"
                )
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


def _delete(connection: Connection, keys: Sequence[int]) -> None:
    ids = select(traces.c.trace_id).where(traces.c.key.in_(keys))
    connection.execute(review_queue.delete().where(review_queue.c.trace_id.in_(ids)))
    for table in spans, fragments, summaries, tags, live:
        connection.execute(table.delete().where(table.c.trace_key.in_(keys)))
    connection.execute(traces.delete().where(traces.c.key.in_(keys)))
